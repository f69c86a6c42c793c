// A C program's plugin replaces operator new for itself, and its replacement is
// used.
#include "hazard.h"

int main(void) {
  bool (*uses_own_new)(void) = find_symbol(
      open_library("libown_new.so", RTLD_NOW | RTLD_LOCAL), "uses_own_new");
  CHECK(uses_own_new(), "the plugin's operator new was bypassed");
}
