# Installs the files that name paths, or whose place hangs on the prefix. It runs while installing,
# since `cmake --install --prefix` and CPack choose the prefix only then.
cmake_policy(VERSION 3.25)

# The prefix / arrives as an empty string.
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
foreach(folder IN ITEMS bin_folder doc_folder man_folder)
  cmake_path(ABSOLUTE_PATH ${folder} BASE_DIRECTORY "${prefix}")
endforeach()

# GNUInstallDirs' rules for /usr and /opt.
if(prefix STREQUAL "/usr")
  cmake_path(ABSOLUTE_PATH etc_folder BASE_DIRECTORY /)
elseif(prefix MATCHES "^/opt/" AND NOT IS_ABSOLUTE "${etc_folder}")
  set(etc_folder "/${etc_folder}${prefix}")
else()
  cmake_path(ABSOLUTE_PATH etc_folder BASE_DIRECTORY "${prefix}")
endif()

set(program "${bin_folder}/handgate")
set(configuration "${etc_folder}/handgate")
set(documents "${doc_folder}")

macro(install_template template path)
  message(STATUS "Installing: $ENV{DESTDIR}${path}")
  configure_file("${source}/packaging/${template}" "$ENV{DESTDIR}${path}" @ONLY NO_SOURCE_PERMISSIONS)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${path}")
endmacro()

execute_process(COMMAND "${built}" --manual OUTPUT_VARIABLE commands
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(TIMESTAMP date "%Y-%m-%d" UTC)
install_template(handgate.1.in "${man_folder}/man1/handgate.1")
install_template(systemd/handgate.service.in "${prefix}/lib/systemd/system/handgate.service")

# The operator's settings are never overwritten, nor listed among the files to uninstall.
file(MAKE_DIRECTORY "$ENV{DESTDIR}${configuration}/contracts")
set(settings "$ENV{DESTDIR}${configuration}/handgate.yaml")
if(EXISTS "${settings}")
  message(STATUS "Keeping: ${settings}")
else()
  message(STATUS "Installing: ${settings}")
  configure_file("${source}/packaging/handgate.yaml" "${settings}" COPYONLY NO_SOURCE_PERMISSIONS)
endif()
