// What a file is, for telling someone who took it for a core.
#pragma once

#include "base/error.h"

#include <stdint.h>

// True for the start of an x86-64 ELF core. Else ERROR_UNSUPPORTED says what was found, and what to do with it.
bool file_check_is_core(const char *name, const uint8_t *bytes, size_t size, GError **error);
