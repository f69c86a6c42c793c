// musl's timers with SIGEV_THREAD use the request signal too. The first resets
// its action, after which a request would kill the process, and each one's
// thread would take our alarm for its own. This prevents both.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_THREADED_TIMERS_H_
#define HELDMEM_ALLOCATOR_TRIGGER_THREADED_TIMERS_H_

namespace heldmem {

// Call before there is a second thread. Does nothing under another libc.
void ShareSignalWithTimers();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_THREADED_TIMERS_H_
