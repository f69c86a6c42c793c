// Several threads load, use and unload one library while the main thread forks.
#include "hazard.h"

static void* load_repeatedly(void* unused) {
  for (double end = now() + STORM_SECONDS; now() < end;) {
    void* library = open_library("libplugin.so", RTLD_LAZY);
    void* (*allocate)(size_t) = find_symbol(library, "plugin_allocate");
    void* block = allocate(MIB);
    MUST(block && dlclose(library) == 0);
    free(block);
  }
  return unused;
}

int main(void) {
  pthread_t first = start_thread(load_repeatedly, NULL),
            second = start_thread(load_repeatedly, NULL);
  for (double end = now() + STORM_SECONDS; now() < end;) {
    pid_t child = must_fork();
    if (child == 0) {
      churn(200);
      _exit(0);
    }
    expect_clean_exit(child, "the child");
  }
  join_thread(first);
  join_thread(second);
}
