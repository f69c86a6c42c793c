// Uses memory in the way that its argument names, by known amounts.
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "program.h"

#ifndef __GLIBC__
#define mallopt(...) 0
#endif
#include "seccomp.h"

enum { kBlock = 16384, kMostBlocks = 1 << 21 };
static void* blocks[kMostBlocks];
static sem_t done;

static inline __attribute__((always_inline)) void* Touched(size_t size) {
  return Keep(memset(Keep(malloc(size)), 1, size));
}

static pthread_attr_t attributes;

static void StartAndAwait(void* (*body)(void*)) {
  pthread_t thread;
  MUST(pthread_create(&thread, &attributes, body, NULL) == 0);
  while (sem_wait(&done) != 0) {
  }
}

static void* Rest(void* unused) {
  sem_post(&done);
  while (pause() != 0) {
  }
  return unused;
}

// Frees all but the last of every `keep` blocks.
SITE static void scattered(size_t bytes, size_t size, size_t keep) {
  for (size_t i = 0; i < bytes / size; i++) blocks[i] = Touched(size);
  for (size_t i = 0; i < bytes / size; i++) {
    if (i % keep != keep - 1) free(blocks[i]);
  }
}

SITE static void packed(size_t bytes, size_t size) {
  for (size_t i = 0; i < bytes / size; i++) Touched(size);
}

static void* Burst(void* unused) {
  scattered(32 * MIB, kBlock, 256);
  return Rest(unused);
}

static void* UseStack(void* unused) {
  char used[64 * 1024];
  Keep(memset(used, 1, sizeof used));
  return Rest(unused);
}

SITE static void untouched(void) { Keep(malloc(1024 * MIB)); }
SITE static void churns(size_t size) { free(Touched(size)); }
SITE static void keeps(size_t size) { Touched(size); }

static char* Map(void* address, size_t size, int flags) {
  char* pages = mmap(address, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  MUST(pages != MAP_FAILED);
  return pages;
}

SITE static void map_leak(void) {
  for (int i = 0; i < 200; i++) Keep(memset(Map(NULL, MIB, 0), 1, MIB));
}
SITE static char* map_then_cut(void) {
  return Keep(memset(Map(NULL, 32 * MIB, 0), 1, 32 * MIB));
}
SITE static void map_over(char* address) {
  Keep(memset(Map(address, 4 * MIB, MAP_FIXED), 1, MIB));
}
SITE static char* map_then_move(void) {
  return Keep(memset(Map(NULL, MIB, 0), 1, MIB));
}
SITE static void moves(char* old) {
  Keep(memset(mremap(old, MIB, 6 * MIB, MREMAP_MAYMOVE), 1, 6 * MIB));
}
SITE static void map_and_unmap(void) {
  MUST(munmap(memset(Map(NULL, MIB, 0), 1, MIB), MIB) == 0);
}
SITE static void moves_break(void) {
  sbrk((intptr_t)(-(uintptr_t)sbrk(0) % 4096));
  Keep(memset(sbrk(3 * MIB), 1, 3 * MIB));
  sbrk(-(intptr_t)MIB);
}

static void Mappings(void) {
  map_leak();
  Truth("map_leak", 200 * MIB, 200);
  char* cut = map_then_cut();
  MUST(munmap(cut + 8 * MIB, 8 * MIB) == 0 && munmap(cut + 1, MIB) != 0);
  map_over(cut + 20 * MIB);
  Truth("map_then_cut", 20 * MIB, 3);
  Truth("map_over", MIB, 1);
  moves(map_then_move());
  Truth("map_then_move", 0, 0);
  Truth("moves", 6 * MIB, 1);
  map_and_unmap();
  Truth("map_and_unmap", 0, 0);
  moves_break();
  Truth("moves_break", 2 * MIB, 1);
  Keep(memset((void*)syscall(SYS_mmap, NULL, 16 * MIB, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
              1, 16 * MIB));
  packed(16 * MIB, 2 * MIB);
}

// A child keeps every page of the heap and the static data shared,
// copy-on-write.
static void ShareWithChild(void) {
  scattered(16 * MIB, KIB, 2);
  Keep(memset(blocks, 1, sizeof blocks));
  if (fork() != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Rest(NULL);
}

// Millions of the smallest chunks, freed in an order that has no locality.
SITE static void shattered(size_t keep) {
  enum { kCount = 4 << 20, kStride = 7919 };
  uintptr_t** all = (uintptr_t**)Map(NULL, kCount * sizeof *all, 0);
  for (size_t i = 0; i < kCount; i++) *(all[i] = Keep(malloc(24))) = i;
  for (size_t i = 0; i < kCount; i++) {
    const size_t which = i * kStride % kCount;
    if (which % keep != keep - 1) free(all[which]);
  }
  MUST(munmap(all, kCount * sizeof *all) == 0);
}

static void* Shatter(void* unused) {
  shattered(2);
  return Rest(unused);
}

// For ever, around 32 MiB of holes that are too large to be worn away.
static void* Churn(void* unused) {
  enum { kSlots = 1000 };
  void* slots[kSlots] = {0};
  unsigned seed = 1;
  scattered(64 * MIB, 64 * KIB, 2);
  puts("ready");
  fflush(stdout);
  while (Keep(slots)) {
    void** slot = &slots[rand_r(&seed) % kSlots];
    free(*slot);
    *slot = Touched(1 + rand_r(&seed) % (rand_r(&seed) % 4 ? 128 : 2048));
  }
  return unused;
}

static void* TakeArena(void* unused) {
  Touched(1);
  return Rest(unused);
}

// 16 TiB, with 4 MiB in all touched at the places that `shape` names.
SITE static void reserves(const char* shape, int raw) {
  const size_t size = MIB * MIB * 16, touched = 4 * MIB, page = 4 * KIB;
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  char* start = raw ? (char*)syscall(SYS_mmap, NULL, size,
                                     PROT_READ | PROT_WRITE, flags, -1, 0)
                    : Map(NULL, size, flags);
  MUST(start != MAP_FAILED);
  MUST(prctl(41 /* PR_SET_THP_DISABLE */, 1, 0, 0, 0) == 0);
  if (Is(shape, "scattered")) {
    for (size_t i = 0; i < size; i += size / (touched / page)) start[i] = 1;
  } else if (Is(shape, "ends")) {
    memset(start, 1, touched / 2);
    memset(start + size - touched / 2, 1, touched / 2);
  } else {
    memset(start + size / 2, 1, touched);
  }
  // The same region then has a second owner, and pages of zeros.
  if (!raw) Keep(Map(start + size / 4, MIB, MAP_FIXED | MAP_NORESERVE));
  for (size_t i = 0; i < MIB; i += page) {
    MUST(((volatile char*)start)[size / 8 + page + i] == 0);
  }
}

static void Confine(const char* how) {
  if (strstr(how, "undumpable") != NULL) MUST(setuid(65534) == 0);
  if (strstr(how, "filtered") != NULL) {
    Forbid(SYS_ioctl, SYS_mincore, SECCOMP_RET_KILL, /*all_threads=*/0);
  }
}

// More than smaps can count quickly, beside much that is only read.
SITE static void map_large(void) {
  Keep(Map(NULL, 1100 * MIB, MAP_POPULATE));
  volatile char* zeros = Map(NULL, 256 * MIB, 0);
  for (size_t i = 0; i < 256 * MIB; i += 4 * KIB) MUST(zeros[i] == 0);
}

// Advice on a part splits a block's mapping, as numpy's does.
static void SplitBlocks(void) {
  const uintptr_t size = getpagesize();
  for (int i = 0; i < 5; i++) {
    char* page = (char*)((uintptr_t)Touched(40 * MIB) & -size);
    MUST(madvise(page + size, 20 * MIB, MADV_DONTDUMP) == 0);
    MUST(mprotect(page + 30 * MIB, size, PROT_NONE) == 0);
  }
}

// Without guards between them, the kernel makes one region of all of these.
static void MergeStacks(void) {
  MUST(pthread_attr_setguardsize(&attributes, 0) == 0);
  for (size_t i = 0; i < 200; i++) {
    MUST(pthread_attr_setstacksize(&attributes, (1 + i % 3) * 256 * KIB) == 0);
    StartAndAwait(UseStack);
    if (i % 10 == 0) Touched(MIB);
  }
}

// A mapping above the break makes the main arena map its memory in pieces.
static void BlockTheBreak(void) {
  Map((void*)(((uintptr_t)sbrk(0) + MIB) & -MIB), MIB, MAP_FIXED);
  scattered(64 * MIB, kBlock, 2);
}

// Four stretches of 32 MiB in huge pages. 48 MiB of them are never written.
static void HugePages(void) {
  char* start = Map(NULL, 130 * MIB, 0);
  start += -(uintptr_t)start % (2 * MIB);
  MUST(madvise(start, 128 * MIB, MADV_HUGEPAGE) == 0);
  for (size_t at = 0; at < 32 * MIB; at += 2 * MIB) {
    start[at + 777 * KIB] = 1;
    memset(start + 32 * MIB + at, 1, MIB);
    memset(start + 64 * MIB + at, 1, 2 * MIB);
    memset(start + 96 * MIB + at, 0, 2 * MIB);
  }
}

// The kernel may drop cached pages at any time, so each line of input brings
// them back.
static void CacheFile(const char* path, size_t bytes) {
  const int file = open(path, O_RDWR | O_CREAT, 0600);
  for (size_t i = 0; i < bytes / MIB; i++) {
    MUST(write(file, blocks, MIB) == (ssize_t)MIB);
  }
  MUST(fsync(file) == 0);
  while (Ready()) {
    for (size_t offset = 0; offset < bytes; offset += MIB) {
      MUST(pread(file, blocks, MIB, (off_t)offset) == (ssize_t)MIB);
    }
  }
}

int main(int argc, char** argv) {
  MUST(argc > 1 && sem_init(&done, 0, 0) == 0);
  MUST(pthread_attr_init(&attributes) == 0);
  const char* use = argv[1];
  const size_t size = argc > 2 ? strtoul(argv[2], NULL, 10) : kBlock;
  puts("start");
  if (Is(use, "arenas")) {
    for (int i = 0; i < 8; i++) StartAndAwait(Burst);
  } else if (Is(use, "main-arena")) {
    scattered(128 * MIB, size, MIB / size);
  } else if (Is(use, "steady")) {
    packed(200 * MIB, size);
  } else if (Is(use, "untouched")) {
    untouched();
    packed(64 * MIB, kBlock);
  } else if (Is(use, "threads")) {
    for (int i = 0; i < 1000; i++) StartAndAwait(UseStack);
  } else if (Is(use, "merged-stacks")) {
    MergeStacks();
  } else if (Is(use, "split-blocks")) {
    SplitBlocks();
  } else if (Is(use, "blocked-break")) {
    BlockTheBreak();
  } else if (Is(use, "huge-pages")) {
    HugePages();
    if (argc > 2) map_large();
  } else if (Is(use, "mappings")) {
    Mappings();
  } else if (Is(use, "shared")) {
    ShareWithChild();
  } else if (Is(use, "confined")) {
    // As older container runtimes do.
    Forbid(SYS_process_vm_readv, SYS_process_vm_writev,
           SECCOMP_RET_ERRNO | EPERM, /*all_threads=*/0);
    packed(64 * MIB, 2 * MIB);
    for (int i = 0; i < 100; i++) StartAndAwait(UseStack);
    StartAndAwait(Burst);
  } else if (Is(use, "shattered")) {
    shattered(size);
    if (argc > 3) raise(SIGUSR2);
  } else if (Is(use, "shattered-bins")) {
    mallopt(M_MXFAST, 0);
    StartAndAwait(Shatter);
  } else if (Is(use, "churn")) {
    Churn(NULL);
  } else if (Is(use, "churn-on-thread")) {
    StartAndAwait(Churn);
  } else if (Is(use, "arena-each")) {
    for (size_t i = 0; i < size; i++) StartAndAwait(TakeArena);
  } else if (Is(use, "reserve")) {
    MUST(argc == 5);
    packed(8 * MIB, kBlock);
    reserves(argv[2], Is(argv[3], "raw"));
    Confine(argv[4]);
  } else if (Is(use, "huge-blocks")) {
    packed(8 * MIB, kBlock);
    for (int i = 0; i < 200; i++) untouched();
    Confine(argv[2]);
  } else if (Is(use, "large")) {
    packed(8 * MIB, kBlock);
    map_large();
    Confine(argv[2]);
  } else if (Is(use, "pinned")) {
    packed(24 * MIB, size);
    scattered(192 * MIB, size, 8);
  } else if (Is(use, "grow-beside-churn")) {
    for (size_t i = 0; i < 128 * MIB / size; i++) {
      churns(size);
      keeps(size);
    }
  } else if (Is(use, "grow-then-reuse")) {
    // Large, since mimalloc takes a fresh 32 MiB before it reuses any.
    scattered(384 * MIB, size, 384 * MIB / size);
    packed(383 * MIB, size);
  } else {
    MUST(Is(use, "files"));
    CacheFile("cached", 150 * MIB);
    return 0;
  }
  while (Ready()) {
  }
}
