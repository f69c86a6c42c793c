// Built twice, with other names and frame sizes but the same code addresses.
#include "program.h"

#define JOIN(a, b) a##b
#define NAMED(prefix, suffix) JOIN(prefix, suffix)

SITE void NAMED(NAME, _neighbour)(void) { __asm__ volatile("nop"); }

SITE static void NAMED(NAME, _local)(void) {
  char padding[FRAME];
  Keep(padding);
  Keep(malloc(16 * MIB));
}

SITE void NAMED(NAME, _exported)(void) { NAMED(NAME, _local)(); }
