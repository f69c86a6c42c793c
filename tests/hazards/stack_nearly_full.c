// The first allocations of a process come from a thread with 2 KiB of stack
// left.
#include <alloca.h>

#include "hazard.h"

static void* allocate(void* unused) {
  pthread_attr_t attributes;
  void* low;
  size_t size;
  MUST(pthread_getattr_np(pthread_self(), &attributes) == 0 &&
       pthread_attr_getstack(&attributes, &low, &size) == 0);
  // The backend sets itself up for this thread and these sizes while there is
  // room.
  for (int i = 0; i < 4; i++) free(malloc(8 * MIB));
  volatile char* used =
      alloca((char*)__builtin_frame_address(0) - (char*)low - 2 * KIB);
  used[0] = 0;
  for (int i = 0; i < 20; i++) free(malloc(8 * MIB));
  return unused;
}

int main(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  MUST(pthread_attr_init(&attributes) == 0 &&
       pthread_attr_setstacksize(&attributes, 256 * KIB) == 0);
  MUST(pthread_create(&thread, &attributes, allocate, NULL) == 0);
  join_thread(thread);
}
