/* Files that are built into the binary, by embed_file() in CMakeLists.txt. */
#pragma once

#include <stddef.h>

extern const unsigned char embedded_openapi[];
extern const size_t embedded_openapi_size;
