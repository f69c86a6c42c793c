// Embeds Python: embedder LIBRARY STEP...
// A step is "open", "start", "finish", "close", "leak", "ready", or Python
// code.
#include <dlfcn.h>

#include "tests/programs/program.h"

static void* library;

static void* Function(const char* name) { return Keep(dlsym(library, name)); }

SITE static void run_script(const char* code) {
  MUST(((int (*)(const char*))Function("PyRun_SimpleString"))(code) == 0);
}

SITE static void leak_in_host(void) { memset(Keep(malloc(64 * MIB)), 1, MIB); }

int main(int count, char** words) {
  for (int i = 2; i < count; ++i) {
    if (Is(words[i], "open")) {
      library = Keep(dlopen(words[1], RTLD_NOW | RTLD_GLOBAL));
    } else if (Is(words[i], "start")) {
      ((void (*)(void))Function("Py_Initialize"))();
    } else if (Is(words[i], "finish")) {
      MUST(((int (*)(void))Function("Py_FinalizeEx"))() == 0);
    } else if (Is(words[i], "close")) {
      MUST(dlclose(library) == 0);
    } else if (Is(words[i], "leak")) {
      leak_in_host();
    } else if (Is(words[i], "ready")) {
      Ready();
    } else {
      run_script(words[i]);
    }
  }
  return 0;
}
