// The program forks while another thread is inside the allocator, mapping more
// memory. The child can map more too.
#include "hazard.h"

static __thread bool is_grower;
static int mapping, forked;  // How many of each have begun, and been done.
static bool grown;

static int load(const int* count) {
  return __atomic_load_n(count, __ATOMIC_SEQ_CST);
}

// It waits only so long, since the fork may be waiting for the allocator.
void* mmap(void* address, size_t size, int protection, int flags, int fd,
           off_t offset) {
  if (is_grower && load(&mapping) < 6) {
    const int turn = __atomic_add_fetch(&mapping, 1, __ATOMIC_SEQ_CST);
    for (int i = 0; i < 50 && load(&forked) < turn; i++) usleep(1000);
  }
  return (void*)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}

// More addresses than any allocator has ready. None is touched.
static void grow(void) {
  for (int i = 0; i < 7; i++) MUST(malloc(200 * MIB));
}

static void* run_grower(void* unused) {
  is_grower = true;
  grow();
  __atomic_store_n(&grown, true, __ATOMIC_SEQ_CST);
  return unused;
}

int main(void) {
  const pthread_t thread = start_thread(run_grower, NULL);
  while (!__atomic_load_n(&grown, __ATOMIC_SEQ_CST)) {
    const int turn = load(&mapping);
    if (turn == load(&forked)) {
      usleep(200);
      continue;
    }
    const pid_t child = must_fork();
    if (child == 0) {
      grow();
      _exit(0);
    }
    expect_clean_exit(child, "a child");
    __atomic_store_n(&forked, turn, __ATOMIC_SEQ_CST);
  }
  join_thread(thread);
}
