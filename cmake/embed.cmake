# Builds FILE into TARGET as `NAME[]` and `NAME_size`. CMake runs again when the file changes.
function(embed_file target name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
  set(source ${PROJECT_BINARY_DIR}/embedded/${name}.c)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "handlers/embedded.h"
const unsigned char @name@[] = {@bytes@};
const size_t @name@_size = sizeof @name@;
]])
  target_sources(${target} PRIVATE ${source})
endfunction()
