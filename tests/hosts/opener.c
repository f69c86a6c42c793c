// Opens libheldmem.so as a plugin, in the way that the arguments name, while
// another thread allocates. Then it uses what the library would take over.
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "tests/programs/program.h"

static void* Allocate(void* unused) {
  for (size_t i = 1; i < 100000; i++) free(Keep(malloc(i)));
  return unused;
}

int main(int argc, char** argv) {
  MUST(argc == 3);
  const char* way = argv[1];
  pthread_t thread;
  MUST(pthread_create(&thread, NULL, Allocate, NULL) == 0);
  const int flags = RTLD_NOW | (Is(way, "global") ? RTLD_GLOBAL : 0) |
                    (Is(way, "deepbind") ? RTLD_DEEPBIND : 0);
  void* library = Is(way, "namespace") ? dlmopen(LM_ID_NEWLM, argv[2], flags)
                                       : dlopen(argv[2], flags);
  if (library == NULL) return fputs(dlerror(), stderr);

  void* (*its_malloc)(size_t) = Keep(dlsym(library, "malloc"));
  void (*its_free)(void*) = Keep(dlsym(library, "free"));
  its_free(Keep(its_malloc(16 * MIB)));
  // A C++ plugin must still find its own runtime's.
  MUST(dlsym(RTLD_DEFAULT, "_Znwm") == NULL);
  MUST(signal(SIGUSR2, SIG_IGN) == SIG_DFL);
  MUST(pthread_join(thread, NULL) == 0);
  if (fork() == 0) exit(0);
  int status;
  MUST(wait(&status) > 0 && status == 0);
  MUST(dlclose(library) == 0);
  Allocate(NULL);
}
