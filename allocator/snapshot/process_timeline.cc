#include "allocator/snapshot/process_timeline.h"

#include <optional>
#include <utility>

#include "allocator/jvm/counters.h"
#include "allocator/memory/cgroup.h"
#include "allocator/memory/totals.h"
#include "allocator/snapshot/timeline.h"
#include "base/clock.h"
#include "base/fork.h"
#include "base/lock.h"

namespace heldmem {
namespace {

// Guards the rest of this group.
constinit Lock lock(LockRank::kTimeline);
struct State {
  uint64_t start_nanos = 0;  // Of the process that the points are of.
  // Without a limit the cgroup is seldom read, in case it has gained one.
  uint8_t points_until_cgroup = 0;
  uint64_t next_count_nanos = 0;
  JvmCounterReader jvm;
  Timeline timeline;
};
constinit State state;
constinit CgroupReader cgroup;

bool Prepare(const LockGuard& guard) {
  if (!guard) return false;
  if (guard.taken_over()) cgroup.Forget();
  const uint64_t start = ThisProcessStart().monotonic_nanos;
  if (std::exchange(state.start_nanos, start) != start) {
    state.timeline.Clear();
  }
  return true;
}

}  // namespace

void NoteTimelinePoint(uint64_t millis, bool rationed) {
  constexpr uint8_t kPointsWithoutCgroup = 15;
  const LockGuard guard(lock);
  if (!Prepare(guard)) return;
  const bool reads_cgroup = state.points_until_cgroup == 0;
  const uint64_t now = MonotonicNanos();
  const bool counts = !rationed || now >= state.next_count_nanos;
  WorkBudget budget(counts ? millis : 0);
  std::optional<TimelinePoint> point =
      ReadTotals(reads_cgroup ? &cgroup : nullptr, budget);
  if (point) state.jvm.AddTo(*point, budget);
  if (counts && rationed) {
    state.next_count_nanos = now + 100 * budget.used_nanos();
  }
  if (!point) return;
  if (!point->cgroup) {
    state.points_until_cgroup =
        reads_cgroup ? kPointsWithoutCgroup : state.points_until_cgroup - 1;
  }
  state.timeline.Add(*point);
}

void WriteTimeline(ProfileStream& out) {
  {
    const LockGuard guard(lock);
    if (Prepare(guard)) out.Encoded(state.timeline.encoded());
  }
  out.FlushIfFull();
}

}  // namespace heldmem
