// Looks at every task of this process, whether libc knows of it or not.

#ifndef TASKS_H
#define TASKS_H

#include <dirent.h>

#include "hazard.h"

#define LINE_SIZE 512

// The line of a task's status that starts with `key`; empty if it has ended.
static inline void read_status(const char* task, const char* key, char* line) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "/proc/self/task/%s/status", task);
  FILE* status = fopen(path, "r");
  bool found = false;
  while (status && !found && fgets(line, LINE_SIZE, status)) {
    found = strncmp(line, key, strlen(key)) == 0;
  }
  if (!found) line[0] = '\0';
  if (status) fclose(status);
}

// How many tasks have a line that starts with `key`, and is not `except`.
static inline int tasks_with_other(const char* key, const char* except) {
  int count = 0;
  char line[LINE_SIZE];
  DIR* tasks = opendir("/proc/self/task");
  MUST(tasks);
  for (struct dirent* task; (task = readdir(tasks));) {
    if (task->d_name[0] == '.') continue;
    read_status(task->d_name, key, line);
    count += line[0] != '\0' && strcmp(line, except) != 0;
  }
  closedir(tasks);
  return count;
}

static inline int tasks_with(const char* key) {
  return tasks_with_other(key, "");
}

static inline void check_tasks_have_my_rights(const char* after) {
  static const char* const keys[] = {
      "Uid:",    "Gid:",    "Groups:",     "CapEff:",
      "CapPrm:", "CapBnd:", "NoNewPrivs:", "Seccomp:"};
  char self[16], mine[LINE_SIZE];
  snprintf(self, sizeof self, "%d", gettid());
  for (size_t i = 0; i < COUNT(keys); i++) {
    read_status(self, keys[i], mine);
    CHECK(tasks_with_other(keys[i], mine) == 0, "after %s, a task lacks %s",
          after, mine);
  }
}

// Starts a snapshot that takes a while, and does not wait for it.
static inline void start_snapshot(void) {
  if (!getenv("LD_PRELOAD")) return;
  const pid_t self = getpid(), child = must_fork();
  if (child == 0) _exit(kill(self, SIGUSR2));
  while (waitpid(child, NULL, 0) != child) {
  }
}

static inline void make_snapshots_slow(int mappings) {
  for (int i = 0; i < mappings; i++) {
    MUST(mmap(NULL, page_size(), i % 2 ? PROT_READ : PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
  }
}

#endif  // TASKS_H
