// Arguments are steps: "open PATH", "call FUNCTION", "close", "chdir PATH", or
// "wait".
#include <dlfcn.h>

#include "program.h"

SITE int main(int argc, char** argv) {
  void* library = NULL;
  for (int i = 1; i < argc; i++) {
    if (Is(argv[i], "open")) {
      library = Keep(dlopen(argv[++i], RTLD_NOW));
    } else if (Is(argv[i], "call")) {
      void (*function)(void) = Keep(dlsym(library, argv[++i]));
      printf("%s %zu\n", argv[i], (size_t)function);
      function();
    } else if (Is(argv[i], "close")) {
      MUST(dlclose(library) == 0);
    } else if (Is(argv[i], "chdir")) {
      MUST(chdir(argv[++i]) == 0);
    } else {
      Ready();
    }
  }
  Ready();
}
