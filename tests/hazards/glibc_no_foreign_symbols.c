// Libraries that look for jemalloc, a C++ runtime or libunwind do not find one.
#include "hazard.h"

int main(void) {
  static const char* const names[] = {"mallocx", "sdallocx",       "mallctl",
                                      "_Znwm",   "_Unwind_Resume", "deflate"};
  for (size_t i = 0; i < COUNT(names); i++) {
    CHECK(!dlsym(RTLD_DEFAULT, names[i]), "%s is defined", names[i]);
  }
}
