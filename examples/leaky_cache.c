// A small service with one leak, one healthy cache, and much allocation that is freed at once.
// A profile of malloc calls would blame render_page. A profile of held memory does not.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP_FRAME __attribute__((noipa))

enum { kCacheSlots = 256 };

static char *thumbnails[kCacheSlots];

KEEP_FRAME static char *copy_of_size(size_t size) {
  char *copy = malloc(size);
  if (copy == NULL) abort();
  memset(copy, 'x', size);
  __asm__ volatile("" : : "r"(copy) : "memory");
  return copy;
}

KEEP_FRAME static int render_page(void) {
  char *page = copy_of_size(200000);
  const int status = page[0] == 'x' ? 200 : 500;
  free(page);
  return status;
}

KEEP_FRAME static void cache_thumbnail(int request) {
  free(thumbnails[request % kCacheSlots]);
  thumbnails[request % kCacheSlots] = copy_of_size(64000);
}

KEEP_FRAME static int check_session(int request) {
  char *session = copy_of_size(48000);
  if (request % 2 == 0) return 401;  // The leak: this path forgets to free.
  free(session);
  return 200;
}

KEEP_FRAME static int handle_request(int request) {
  cache_thumbnail(request);
  return check_session(request) == 200 && render_page() == 200;
}

int main(void) {
  int served = 0;
  for (int request = 0; request < 4000; request++) served += handle_request(request);
  printf("served %d requests\n", served);
  fflush(stdout);
  getchar();
}
