// Calls that start or end a thread. Each is passed on unchanged.

#include <pthread.h>

#include <cstdint>

#include "allocator/hooks/hooks.h"
#include "allocator/host/host.h"
#include "allocator/memory/resources.h"
#include "allocator/trigger/limit_watch.h"
#include "allocator/trigger/periodic.h"
#include "allocator/trigger/request_signal.h"
#include "platform/page.h"

namespace heldmem {
extern "C" {

HELDMEM_EXPORT int pthread_create(pthread_t* thread,
                                  const pthread_attr_t* attributes,
                                  void* (*body)(void*),
                                  void* argument) noexcept {
  is_starting_thread = true;
  const int error =
      HELDMEM_NEXT(pthread_create)(thread, attributes, body, argument);
  is_starting_thread = false;
  if (error != 0) return error;
  // The new thread may already have freed the place where its id was put.
  pthread_t made = 0;
  ProbeAndRead(thread, &made);
  TrackThread(made);
  AfterThreadStarts();
  NoteNewThread();
  return 0;
}

// From glibc 2.34, the first call replaces the request signal's handler.
HELDMEM_EXPORT int pthread_cancel(pthread_t thread) {
  BeforeThreadEnds(thread);
  const int result = HELDMEM_NEXT(pthread_cancel)(thread);
  if (ThisHost().profiling) CatchRequestSignal();
  return result;
}

HELDMEM_EXPORT void pthread_exit(void* result) {
  BeforeThreadEnds(pthread_self());
  Next<void(void*)>("pthread_exit")(result);
  __builtin_unreachable();
}

HELDMEM_EXPORT void thrd_exit(int result) {
  pthread_exit(reinterpret_cast<void*>(static_cast<intptr_t>(result)));
}

}  // extern "C"
}  // namespace heldmem
