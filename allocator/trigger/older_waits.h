// Waits that began before we were attached. They are not inside entry/waits.cc,
// so the handler of our signal must itself have them go on.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_OLDER_WAITS_H_
#define HELDMEM_ALLOCATOR_TRIGGER_OLDER_WAITS_H_

#include <ucontext.h>

#include <string_view>

namespace heldmem {

// Set while this thread is in a hook that sees to its own wait.
extern constinit thread_local bool is_in_hooked_wait;

// Call once new waits come to the hooks, and before our signal has its handler.
// `own` is the wait that this thread goes back to, as in /proc/PID/syscall.
void ListOlderWaits(std::string_view own);

// The last thing that the handler does, since it may not return. `may_go_on`
// is whether our signal alone has cut a system call short.
void ResumeOlderWait(ucontext_t& context, bool may_go_on);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_OLDER_WAITS_H_
