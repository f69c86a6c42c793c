// Memory that the program has no more use for, and that stays resident.

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>

#include "tests/corpus/scene.h"

#ifndef MADV_FREE
#define MADV_FREE 8
#endif

SITE static void* read_row(size_t size) { return Touch(malloc(size), size); }
SITE static void keep_summary(size_t size) { Touch(malloc(size), size); }

// Reads `total` bytes in rows and frees them. After each `per_summary` rows it
// has allocated a block that stays.
static void Import(size_t total, size_t row, size_t per_summary, size_t summary,
                   pthread_barrier_t* before_freeing) {
  void** rows = NULL;
  for (size_t i = 1; i <= total / row; i++) {
    void** next = read_row(row);
    *next = rows;
    rows = next;
    if (i % per_summary == 0) keep_summary(summary);
  }
  if (before_freeing != NULL) pthread_barrier_wait(before_freeing);
  while (rows != NULL) {
    void** next = *rows;
    free(rows);
    rows = next;
  }
}

// Posted by a worker that has done its import.
static sem_t done;

static void* Rest(void) {
  sem_post(&done);
  for (;;) pause();
  return NULL;
}

static void Start(void* (*work)(void*), void* argument) {
  pthread_t thread;
  MUST(pthread_create(&thread, NULL, work, argument) == 0);
}

static void* ImportReport(void* pins) {
  Import(5 * MIB, 16 * KIB, pins ? 320 : SIZE_MAX, 20 * KIB, NULL);
  return Rest();
}

// They take turns, so one arena would do for all.
static void ImportInTurns(bool pins) {
  load_table(8 * MIB);
  sem_init(&done, 0, 0);
  for (int i = 0; i < 11; i++) {
    Start(ImportReport, (void*)pins);
    MUST(TEMP_FAILURE_RETRY(sem_wait(&done)) == 0);
  }
  Serve();
}

INCIDENT(arena_per_thread, "retention/arenas",
         .may_name = "keep_summary|read_row") {
  ImportInTurns(true);
}

HEALTHY(arenas_that_shrink) { ImportInTurns(false); }

// Whole pages are free between the survivors, so a trim returns them.
INCIDENT(scattered_survivors, "retention/fragmentation",
         .name = "keep_summary") {
  Import(52 * MIB, 8 * KIB, 8, 8 * KIB, NULL);
  Serve();
}

// No trim helps: each page has a survivor.
INCIDENT(survivor_on_each_page, "retention/fragmentation",
         .name = "keep_summary") {
  Import(48 * MIB, 1000, 3, 600, NULL);
  Serve();
}

HEALTHY(burst_that_goes_back) {
  load_table(20 * MIB);
  Import(48 * MIB, 8 * KIB, SIZE_MAX, 0, NULL);
  Serve();
}

static void* Upload(void* all_uploading) {
  Import(14 * MIB, 2 * MIB, 1, 2000, all_uploading);
  return Rest();
}

// They run at once, so fewer arenas would keep as much.
static void UploadTogether(void) {
  enum { kThreads = 4 };
  static pthread_barrier_t all_uploading;
  load_table(8 * MIB);
  sem_init(&done, 0, 0);
  pthread_barrier_init(&all_uploading, NULL, kThreads);
  for (int i = 0; i < kThreads; i++) Start(Upload, &all_uploading);
  Serve();
}

// One large free raises glibc's threshold, so later buffers come from arenas.
INCIDENT(raised_threshold, "retention/mmap_threshold",
         .may_name = "keep_summary|read_row") {
  free(read_row(16 * MIB));
  UploadTogether();
}

HEALTHY(buffers_above_the_threshold) { UploadTogether(); }

SITE static char* map_scratch(size_t size) { return MAP(size, READ_WRITE); }

static void UseScratch(int advice) {
  const size_t size = 60 * MIB;
  load_table(10 * MIB);
  MUST(madvise(memset(map_scratch(size), 1, size), size, advice) == 0);
  Serve();
}

INCIDENT(lazily_freed, "retention/lazy_free", .may_name = "map_scratch") {
  UseScratch(MADV_FREE);
}

HEALTHY(eagerly_freed) { UseScratch(MADV_DONTNEED); }

// One byte in each 2 MiB is used.
INCIDENT(sparse_huge_pages, "retention/huge_pages", .may_name = "map_scratch",
         .needs = "huge_pages") {
  const size_t size = 60 * MIB;
  load_table(10 * MIB);
  char* buckets = map_scratch(size);
  MUST(madvise(buckets, size, MADV_HUGEPAGE) == 0);
  for (size_t at = 0; at < size; at += 2 * MIB) buckets[at] = 1;
  Serve();
}
