# Run by CPack on the installed tree: adds what Debian asks for beyond `cmake --install`.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
if(NOT CPACK_DEBIAN_PACKAGE_MAINTAINER)
  message(FATAL_ERROR "Say who makes this package: "
                      "cpack -D CPACK_DEBIAN_PACKAGE_MAINTAINER='NAME <ADDRESS>'")
endif()

set(root "${CPACK_TEMPORARY_DIRECTORY}")
set(documents "${root}/usr/share/doc/handgate")
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE "${documents}/changelog"
  "handgate (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
  "  * Built from Handgate's source, whose git history lists the changes.\n\n"
  " -- ${CPACK_DEBIAN_PACKAGE_MAINTAINER}  ${date}\n")
file(COPY "${CMAKE_CURRENT_LIST_DIR}/copyright" DESTINATION "${documents}")

# Debian's zsh looks here.
file(RENAME "${root}/usr/share/zsh/site-functions" "${root}/usr/share/zsh/vendor-completions")

execute_process(COMMAND gzip -9n "${documents}/changelog" "${root}/usr/share/man/man1/handgate.1"
                COMMAND_ERROR_IS_FATAL ANY)
# Whatever the builder's umask is.
execute_process(COMMAND chmod -R u+w,go=u-w "${root}" COMMAND_ERROR_IS_FATAL ANY)
