// Tells whether a seccomp filter that the program is about to install could
// kill it for a system call of ours. In doubt, the answer is yes.

#ifndef HELDMEM_BASE_SECCOMP_H_
#define HELDMEM_BASE_SECCOMP_H_

#include <linux/filter.h>

#include <cstdint>
#include <span>

namespace heldmem {

struct FilterThreat {
  bool to_jobs = false;       // To starting a thread, or writing a snapshot.
  bool to_replies = false;    // To answering the heldmem command.
  bool to_alarm = false;      // To interrupting it for periodic work.
  bool to_scans = false;      // To stopping the threads, and tending a copy.
  bool to_children = false;   // To asking whether a child has ended.
  bool to_attaching = false;  // To loading the library, and starting it.
};

FilterThreat ThreatOf(std::span<const sock_filter> filter);

// No threat unless system call `number` with these arguments installs a filter.
FilterThreat ThreatOf(int64_t number, std::span<const uint64_t, 6> arguments);

// Whether `filter` does anything to that call but allow it or fail it, for some
// arguments.
bool MayKillFor(std::span<const sock_filter> filter, uint32_t call);

}  // namespace heldmem

#endif  // HELDMEM_BASE_SECCOMP_H_
