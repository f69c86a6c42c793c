// Allocates as it is loaded and frees as it is unloaded.
#include "program.h"

static void* state;

SITE __attribute__((constructor)) static void transient(void) {
  state = Keep(malloc(MIB));
}

__attribute__((destructor)) static void Unload(void) { free(state); }
