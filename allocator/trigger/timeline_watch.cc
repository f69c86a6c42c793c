#include "allocator/trigger/timeline_watch.h"

#include <algorithm>
#include <atomic>

#include "allocator/host/host.h"
#include "allocator/profile/tracking.h"
#include "allocator/snapshot/process_timeline.h"
#include "allocator/threads/own_threads.h"
#include "base/clock.h"
#include "base/fork.h"
#include "base/side_stack.h"
#include "platform/cpu.h"

namespace heldmem {
namespace {

constexpr uint64_t kShortestRestMillis = 200;
constexpr uint64_t kLongestRestMillis = 15'000;
constexpr uint64_t kNever = UINT64_MAX;

// Whoever moves it on notes the point. It orders nothing.
std::atomic<uint64_t> due_millis = kNever;

bool NotePoint() {
  constexpr uint64_t kBorrowedMillis = 15, kOwnMillis = 100;
  const FloatGuard guard;
  // A snapshot has just noted one, and nobody should wait for it.
  if (!JobRuns(Job::kWriter)) {
    NoteTimelinePoint(OnBareThread() ? kOwnMillis : kBorrowedMillis,
                      /*rationed=*/true);
  }
  return true;
}

constinit SideStack stack(56 << 10);
constexpr Job kNote = {.id = Job::kTimeline,
                       .body = NotePoint,
                       .stack = stack,
                       .descriptors = Job::kOwn,
                       .resumes = false};

[[gnu::noinline]] void Note(uint64_t due, uint64_t now) {
  const bool is_ours = OnBareThread();
  if (!JobsAreAllowed() || IsStandingAside() || BorrowsParentMemory() ||
      (!is_ours && IsInsideFork()) || heap_profile.InterruptedOnThisThread()) {
    return;
  }
  const uint64_t uptime =
      now - std::min(now, ThisProcessStart().monotonic_nanos / kNanosPerMilli);
  const uint64_t rest =
      std::clamp(uptime / 24, kShortestRestMillis, kLongestRestMillis);
  if (!due_millis.compare_exchange_strong(due, now + rest)) return;
  // It opens files. The program's other threads could close them meanwhile, or
  // count on getting their numbers.
  if (is_ours || ProgramHasOneThread()) {
    RunJobHere(kNote);
  } else {
    StartJob(kNote);
  }
}

}  // namespace

void StartTimeline() {
  if (ThisHost().settings.watch_limit) {
    due_millis = CoarseMillis() + kShortestRestMillis;
  }
}

void NoteTimelineIfDue() {
  const uint64_t due = due_millis.load(std::memory_order_relaxed);
  if (due == kNever) return;
  if (const uint64_t now = CoarseMillis(); now >= due) Note(due, now);
}

void MakeTimelineDue() {
  if (due_millis != kNever) due_millis = 0;
}

}  // namespace heldmem
