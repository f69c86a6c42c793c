// Workloads for `heldmem compare`.
//
//   bursts threads N   N threads take turns at a job that needs 8 MiB and keeps
//                      128 KiB of it, so each arena that is used stays large
//   bursts family N    N children share 32 MiB with their parent, and each has
//                      8 MiB of its own
//   bursts leak MS     loses 16 KiB a millisecond for that long
//
// Each then prints "ready", and ends when its input does.
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>

#include "tests/programs/program.h"

enum { kRecords = 1024, kRecordBytes = 8192, kKeptOneIn = 64 };

static sem_t job_done;

static void* Filled(size_t bytes) {
  return Keep(memset(Keep(malloc(bytes)), 1, bytes));
}

SITE static void* RunJob(void* unused) {
  void* records[kRecords];
  for (int i = 0; i < kRecords; ++i) records[i] = Filled(kRecordBytes);
  for (int i = 0; i < kRecords; ++i) {
    if ((i + 1) % kKeptOneIn != 0) free(records[i]);
  }
  sem_post(&job_done);
  // A thread that ended would hand its arena on to the next.
  while (1) pause();
  return unused;
}

static void RunThreads(int count) {
  sem_init(&job_done, 0, 0);
  for (int i = 0; i < count; ++i) {
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, RunJob, NULL) == 0);
    while (sem_wait(&job_done) != 0) {
    }
  }
}

static void StartFamily(int count) {
  Filled(32 * MIB);
  for (int i = 0; i < count; ++i) {
    int filled[2];
    MUST(pipe(filled) == 0);
    char byte = 0;
    if (fork() == 0) {
      Filled(8 * MIB);
      MUST(write(filled[1], &byte, 1) == 1);
      while (1) pause();
    }
    MUST(read(filled[0], &byte, 1) == 1);
  }
}

SITE static void LoseRecords(int millis) {
  for (int i = 0; i < millis / 10; ++i) {
    for (int j = 0; j < 20; ++j) Filled(kRecordBytes);
    usleep(10000);
  }
}

int main(int argc, char** argv) {
  MUST(argc == 3);
  const int number = (int)strtol(argv[2], NULL, 10);
  if (Is(argv[1], "threads")) RunThreads(number);
  if (Is(argv[1], "family")) StartFamily(number);
  if (Is(argv[1], "leak")) LoseRecords(number);
  Ready();
  return 0;
}
