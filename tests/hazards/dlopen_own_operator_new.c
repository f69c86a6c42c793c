// A C program's plugin replaces operator new for itself, and its replacement is
// used.
#include "hazard.h"

int main(void) {
  if (dlsym(RTLD_DEFAULT, "mallctl") || dlsym(RTLD_DEFAULT, "vfree")) {
    SKIP("the allocator defines operator new");
  }
  bool (*uses_own_new)(void) = find_symbol(
      open_library("libown_new.so", RTLD_NOW | RTLD_LOCAL), "uses_own_new");
  CHECK(uses_own_new(), "the plugin's operator new was bypassed");
}
