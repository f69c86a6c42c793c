#include "tests/programs/program.h"

SITE void* plugin_make(size_t size) {
  return memset(Keep(malloc(size)), 1, size);
}
