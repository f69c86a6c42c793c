// Built by the test, with a sanitizer. With an argument it has a fault for each
// of them to find.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Many programs have this, so heldmem cannot use it.
const char* __asan_default_options(void) { return "symbolize=0"; }

static int faulty;
static volatile int shared = 1;
static void* volatile kept;

static void* Work(void* unused) {
  for (int i = 0; i < 100; i++) {
    char* volatile block = malloc(1 << 20);
    if (!faulty) free(block);
  }
  if (faulty) shared++;
  return unused;
}

int main(int argc, char** argv) {
  faulty = argc > 1 && argv[1][0] != '\0';
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, Work, NULL);
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  if (fork() == 0) _exit(0);
  wait(NULL);
  free(strdup("from libc"));
  kept = malloc(16 << 20);
  if (faulty) shared = shared << (30 + argc);
  puts("done");
}
