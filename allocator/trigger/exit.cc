#include "allocator/trigger/exit.h"

#include <algorithm>
#include <atomic>

#include "allocator/host/host.h"
#include "allocator/profile/tracking.h"
#include "allocator/scan/freeze.h"
#include "allocator/scan/scan.h"
#include "allocator/threads/own_threads.h"
#include "allocator/trigger/dispatcher.h"
#include "base/clock.h"
#include "base/fork.h"
#include "platform/loader/loaded_object.h"
#include "platform/page.h"

namespace heldmem {
namespace {

// The fork epoch in which a runtime ended. Setting it confers the snapshot.
std::atomic<uint16_t> ended_epoch = 0;
// A host that goes past either of these has gone on without that runtime. They
// order nothing.
std::atomic<uint64_t> most_held_after_end = 0, latest_nanos_after_end = 0;

// The frames of `exit` and below are full of what the program's last calls left
// there, which would hide its last leak. Returns 0 if the caller is not in
// exit.
uintptr_t StackAboveExit(uintptr_t from) {
  constexpr uintptr_t kDeepest = 1024;
  const Definition exit = FindNextDefinition("exit");
  if (exit.object == nullptr) return 0;
  const auto start = reinterpret_cast<uintptr_t>(exit.address);
  const uint64_t size = LoadedObject(*exit.object).FindSymbol("exit")->st_size;
  uintptr_t word = 0;
  for (uintptr_t at = from;
       at < from + kDeepest &&
       ProbeAndRead(reinterpret_cast<const uintptr_t*>(at), &word);
       at += sizeof word) {
    if (word > start && word <= start + size) {
      return at - cpu::kCalleeSavedBytes;
    }
  }
  return 0;
}

[[gnu::noinline]] void TakeLastSnapshot() {
  if (!ThisHost().settings.scans_at_exit) {
    return RequestSnapshot(schema::Reason::kExit, Wait::kUntilWritten);
  }
  __builtin_unwind_init();  // The registers go on the stack.
  const uintptr_t here = cpu::StackPointer();
  const Volunteer still(std::max(here, StackAboveExit(here)));
  InterruptScan();
  RequestSnapshot(schema::Reason::kExit, Wait::kUntilScanned);
}

}  // namespace

void SnapshotBeforeEnd() {
  if (!JobsAreAllowed() || BorrowsParentMemory()) return;
  if (ended_epoch.exchange(ForkEpoch()) == ForkEpoch()) {
    return FinishSnapshotsAtExit();
  }
  constexpr uint64_t kSlackBytes = 2 << 20, kSlackNanos = 5 * kNanosPerSecond;
  most_held_after_end = heap_profile.footprint() + kSlackBytes;
  TakeLastSnapshot();
  // Tearing down takes no longer than building up did.
  latest_nanos_after_end =
      2 * MonotonicNanos() - ThisProcessStart().monotonic_nanos + kSlackNanos;
}

void SnapshotAtExit() {
  if (ended_epoch != ForkEpoch() ||
      heap_profile.footprint() > most_held_after_end ||
      MonotonicNanos() > latest_nanos_after_end) {
    TakeLastSnapshot();
  }
}

}  // namespace heldmem
