# The Debian package, which `cpack` makes from any build folder, whatever its prefix is.
set(CPACK_GENERATOR DEB)
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "gate between one agent or CI job and the next")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Handgate is an HTTP service that keeps a successor's entry conditions as
versioned contracts. It checks what the predecessor left against them, makes
only the repairs that the contract allowed beforehand, and issues a token that
admits the successor once.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)

# Libraries are found in the binary. Besides them: git for patches, bubblewrap for runs, the
# certificates for https, and what makes the service's user.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "bubblewrap (>= 0.8), ca-certificates, git, systemd-standalone-sysusers | systemd-sysusers")

set(debian ${PROJECT_SOURCE_DIR}/packaging/debian)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${debian}/conffiles ${debian}/postinst ${debian}/prerm ${debian}/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PRE_BUILD_SCRIPTS ${debian}/finish.cmake)

# A package must name a maintainer, and the source names none. `cpack -D` overrides this.
execute_process(COMMAND git log -1 "--format=%an <%ae>" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                OUTPUT_VARIABLE CPACK_DEBIAN_PACKAGE_MAINTAINER OUTPUT_STRIP_TRAILING_WHITESPACE
                ERROR_QUIET)

include(CPack)
