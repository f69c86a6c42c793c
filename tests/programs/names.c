// Holds memory through libc, a wrapper, and any SQLite that its argument names.
#include <dlfcn.h>

#include "program.h"

SITE static void* obtain(size_t size) { return Keep(malloc(size)); }

SITE static void keep_pages(void) {
  for (int i = 0; i < 1000; i++) obtain(8192);
}
SITE static void keep_keys(void) {
  for (int i = 0; i < 1000; i++) obtain(40);
}
SITE static void use_scratch(void) { free(obtain(700)); }

SITE static void log_event(void) { Keep(malloc(MIB)); }
SITE static void on_read(void) { log_event(); }
SITE static void on_write(void) { log_event(); }
SITE static void on_close(void) { log_event(); }

SITE static void read_lines(void) {
  for (int i = 0; i < 100; i++) {
    char* line = NULL;
    size_t size = 0;
    MUST(getline(&line, &size, Keep(fopen("/proc/self/stat", "r"))) > 0);
  }
}

typedef int Prepare(void*, const char*, int, void**, const char**);

SITE static void find_user(Prepare* prepare, void* database) {
  void* statement;
  MUST(prepare(database, "SELECT 1 + 2", -1, &statement, NULL) == 0);
}

int main(int argc, char** argv) {
  keep_pages();
  keep_keys();
  use_scratch();
  on_read();
  on_write();
  on_close();
  read_lines();
  if (argc > 1) {
    void* sqlite = Keep(dlopen(argv[1], RTLD_NOW));
    int (*open)(const char*, void**) = Keep(dlsym(sqlite, "sqlite3_open"));
    Prepare* prepare = Keep(dlsym(sqlite, "sqlite3_prepare_v2"));
    void* database;
    MUST(open(":memory:", &database) == 0);
    for (int i = 0; i < 20000; i++) find_user(prepare, database);
  }
  Ready();
}
