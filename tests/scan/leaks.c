// Small test runs, of which those named lose_* lose memory.
// usage: leaks SCENE [STATUS]

#include <pthread.h>
#include <sys/wait.h>

#include "tests/programs/program.h"

typedef struct Pair {
  long padding[2];
  struct Pair* other;
} Pair;

static Pair* volatile kept;

SITE static Pair* make_inner(void) { return Keep(calloc(1, sizeof(Pair))); }

SITE static Pair* make_outer(void) {
  Pair* pair = Keep(calloc(1, sizeof(Pair)));
  pair->other = make_inner();
  return pair;
}

SITE static void lose_one(void) {
  for (int i = 0; i < 100000; ++i) {
    void* block = Keep(malloc(7));  // The one.
    if (i != 99990) free(block);
  }
}

SITE static void lose_last(void) { Keep(malloc(40)); }
SITE static void lose_tree(void) { make_outer(); }

SITE static void lose_cycle(void) {
  Pair* pair = make_outer();
  pair->other->other = pair;
}

SITE static Pair* make_owner(void) { return Keep(calloc(1, sizeof(Pair))); }

SITE static void lose_owned(void) {
  Pair* inner = make_inner();
  make_owner()->other = inner;
}

SITE static void lose_member(void) {
  kept = make_outer();
  free(kept);
  kept = NULL;
}

SITE static void lose_much(void) {
  for (int i = 0; i < 20000; ++i) Keep(malloc(1024));
}

static void* LoseTree(void* unused) {
  lose_tree();
  return unused;
}

SITE static void lose_in_thread(void) {
  pthread_t thread;
  MUST(pthread_create(&thread, NULL, LoseTree, NULL) == 0 &&
       pthread_join(thread, NULL) == 0);
}

SITE static void lose_in_child(void) {
  lose_last();
  const pid_t child = fork();
  if (child == 0) {
    lose_tree();
    exit(0);
  }
  MUST(waitpid(child, NULL, 0) == child);
}

SITE static void keep(void) { kept = make_outer(); }

SITE static void keep_until_exit(void) {
  Pair* volatile pair = make_outer();
  if (pair != NULL) exit(0);
}

SITE static void spike(void) {
  free(Keep(memset(Keep(malloc(100 * MIB)), 1, 100 * MIB)));
}

SITE static void grow_then_free(void) {
  for (int tick = 0; tick < 300; ++tick, usleep(10000)) {
    Pair* pair = memset(Keep(malloc(200 * KIB)), 1, 200 * KIB);
    pair->other = kept;
    kept = pair;
  }
  while (kept != NULL) {
    Pair* pair = kept;
    kept = pair->other;
    free(pair);
  }
}

SITE static void churn(void) {
  for (int tick = 0; tick < 300; ++tick, usleep(10000)) {
    free(memset(Keep(malloc(MIB)), 1, MIB));
  }
}

int main(int count, char** words) {
#define SCENE(name) \
  if (Is(words[1], #name)) name()
  MUST(count >= 2);
  SCENE(lose_one);
  SCENE(lose_last);
  SCENE(lose_tree);
  SCENE(lose_cycle);
  SCENE(lose_owned);
  SCENE(lose_member);
  SCENE(lose_much);
  SCENE(lose_in_thread);
  SCENE(lose_in_child);
  SCENE(keep);
  SCENE(keep_until_exit);
  SCENE(spike);
  SCENE(grow_then_free);
  SCENE(churn);
  SCENE(abort);
  return count > 2 ? (int)strtol(words[2], NULL, 10) : 0;
}
