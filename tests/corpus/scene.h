// Declares a scene: a small program whose right verdict is true by
// construction. See corpus.py for how scenes are run and scored.
//
// A scene sets itself up and then serves requests, paced by the clock, so that
// a busy machine does not change its shape. After about 7 s it prints "ready",
// and it goes on in the same way until its input ends.
#ifndef HELDMEM_TESTS_CORPUS_SCENE_H_
#define HELDMEM_TESTS_CORPUS_SCENE_H_

#include <stdbool.h>
#include <sys/mman.h>

#include "tests/programs/program.h"

#ifdef __cplusplus
extern "C" {
#endif

struct Scene {
  const char* title;
  void (*play)(void);
  // As "kind/cause".
  const char* verdict;
  // The function that a maintainer would look for, as a regular expression.
  const char* name;
  // Instead of `name`, if no one function is at fault or heldmem has no hook
  // that could see it: blaming this one is right, and so is blaming none.
  const char* may_name;
  // Words from `Needs` in corpus.py.
  const char* needs;
  struct Scene* next;
};

void AddScene(struct Scene* scene);

#define INCIDENT(function, right_verdict, ...)                    \
  SITE static void function(void);                                \
  __attribute__((constructor)) static void Add_##function(void) { \
    static struct Scene scene = {.title = #function,              \
                                 .play = function,                \
                                 .verdict = right_verdict,        \
                                 __VA_ARGS__};                    \
    AddScene(&scene);                                             \
  }                                                               \
  static void function(void)

#define HEALTHY(function, ...) INCIDENT(function, "steady/none", __VA_ARGS__)

// A function that is found when the scene runs, and not when it is linked.
#define WEAK __attribute__((weak))

// Only the main thread uses the clock, which starts when it first waits.

// Waits until the next request is due, and handles it with a short-lived block.
// Always true.
bool NextRequest(double per_second);
// Does nothing for that long.
void Pause(double seconds);
// The seconds at which the last request or pause was due.
double Elapsed(void);
// These two never return.
void Serve(void);
void Idle(void);

// Whether a warm-up still goes on. It ends within 40% of the run.
static inline bool WarmingUp(void) { return Elapsed() < 2; }

// Less than `bound`, and repeatable by HELDMEM_SEED.
size_t Random(size_t bound);

// Makes each page of a block or mapping resident.
void* Touch(void* block, size_t size);
// Anonymous and untouched. A macro, so that its user is the one to call mmap.
#define MAP(size, protection) \
  Mapped(mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
#define READ_WRITE (PROT_READ | PROT_WRITE)
void* Mapped(void* result);

// Appends to a file, pipe or socket.
void WriteBytes(int file, size_t size);
// An empty file on disk, which has no name.
int TemporaryFile(void);
// "/dev/shm/TAG-NUMBER", valid until the next call. Such files go at exit.
const char* SharedPath(size_t number);

// A healthy table from malloc, for a leak to hide beside.
void load_table(size_t size);

#ifdef __cplusplus
}
#endif

#endif  // HELDMEM_TESTS_CORPUS_SCENE_H_
