// Asks one process again and again, and keeps count of when it may next be
// asked, so that watching it never becomes its main work. Not thread-safe.

#ifndef HELDMEM_PROCESS_POLLER_H_
#define HELDMEM_PROCESS_POLLER_H_

#include <sys/types.h>
#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "process/request.h"
#include "process/target.h"
#include "util/clock.h"

namespace heldmem::process {

// How long to rest after a request that cost the process `cost_nanos` of CPU.
int64_t RestMillis(int64_t cost_nanos, int64_t least_millis);

enum class Pace {
  // A period from one request to the next, so that a scraper with the same
  // period always finds one due. After a failure, a whole period from then.
  kPeriodic,
  // RestMillis after each answer: a period, or more if it cost the process
  // much.
  kByCost,
};

// Times are by NowMillis.
struct PollResult {
  std::string answer;
  std::string error;  // Empty unless there is no answer.
  std::string root;   // Where the process's files show from here.
  int64_t sent_millis = 0;
  int64_t ended_millis = 0;
};

class Poller {
 public:
  using Request = std::string(const Target&, int64_t timeout_millis);

  Poller(pid_t pid, Pace pace, int64_t period_millis, int64_t timeout_millis)
      : pid_(pid),
        pace_(pace),
        period_millis_(period_millis),
        timeout_millis_(timeout_millis) {}

  // Asks now, due or not.
  PollResult Poll(Request* request = RequestSnapshotBytes);

  int64_t due_millis() const { return due_millis_; }
  bool IsDue() const { return NowMillis() >= due_millis_; }
  // For costs that only the caller can see.
  void RestUntil(int64_t millis) {
    due_millis_ = std::max(due_millis_, millis);
  }

  // The first call that finds the process binds to it. Throws Error until then.
  const Target& target() { return target_ ? *target_ : target_.emplace(pid_); }

 private:
  pid_t pid_;
  Pace pace_;
  int64_t period_millis_;
  int64_t timeout_millis_;
  std::optional<Target> target_;
  int64_t due_millis_ = 0;
};

// Calls `ask` with each number below `count`, in order, on threads. Only a few
// calls run at once, since each takes memory in its process, but one that is
// slow holds up no other. `ask` must not throw.
void AskInTurn(size_t count, const std::function<void(size_t)>& ask);

// Asks for snapshots in that way. The results are in the order of `pollers`.
std::vector<PollResult> PollAtOnce(std::span<Poller* const> pollers);

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_POLLER_H_
