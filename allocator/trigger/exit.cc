#include "allocator/trigger/exit.h"

#include <atomic>

#include "allocator/profile/tracking.h"
#include "allocator/threads/own_threads.h"
#include "allocator/trigger/dispatcher.h"
#include "base/clock.h"
#include "base/fork.h"

namespace heldmem {
namespace {

// The fork epoch in which a runtime ended. Setting it confers the snapshot.
std::atomic<uint16_t> ended_epoch = 0;
// A host that goes past either of these has gone on without that runtime. They
// order nothing.
std::atomic<uint64_t> most_held_after_end = 0, latest_nanos_after_end = 0;

}  // namespace

void SnapshotBeforeEnd() {
  if (!JobsAreAllowed() || BorrowsParentMemory()) return;
  if (ended_epoch.exchange(ForkEpoch()) == ForkEpoch())
    return FinishSnapshots();
  constexpr uint64_t kSlackBytes = 2 << 20, kSlackNanos = 5 * kNanosPerSecond;
  most_held_after_end = heap_profile.footprint() + kSlackBytes;
  RequestSnapshot(schema::Reason::kExit, Wait::kUntilWritten);
  // Tearing down takes no longer than building up did.
  latest_nanos_after_end =
      2 * MonotonicNanos() - ThisProcessStart().monotonic_nanos + kSlackNanos;
}

void SnapshotAtExit() {
  if (ended_epoch != ForkEpoch() ||
      heap_profile.footprint() > most_held_after_end ||
      MonotonicNanos() > latest_nanos_after_end) {
    RequestSnapshot(schema::Reason::kExit, Wait::kUntilWritten);
  }
}

}  // namespace heldmem
