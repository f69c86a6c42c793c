// Takes snapshots as memory use nears its limit.
//
// A thread that makes the process grow looks at the limit itself, and waits for
// the snapshot, so that no burst can outrun it. Memory can also grow with no
// call that we see: a runtime touches its heap, or a thread fills a tmpfs. Only
// where there is a limit, and that can happen, a thread of ours looks too.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_LIMIT_WATCH_H_
#define HELDMEM_ALLOCATOR_TRIGGER_LIMIT_WATCH_H_

#include <cstdint>

namespace heldmem {

// Call once, when the process is ready for snapshots.
void StartLimitWatch();

// The program has asked for `bytes` that are not from malloc. Like the rest, it
// may be called from any context, with little stack.
void NoteGrowthOutsideMalloc(uint64_t bytes);
void NoteNewThread();

// The watch has no thread from now until the program next allocates.
void StopLimitThread();

// The program is about to restrict its system calls, and may then be killed for
// opening a file or starting a thread.
void StopLimitWatchForGood();

// While this lives, the watch has no thread.
class LimitThreadPause {
 public:
  LimitThreadPause();
  ~LimitThreadPause();
  LimitThreadPause(const LimitThreadPause&) = delete;
  LimitThreadPause& operator=(const LimitThreadPause&) = delete;

 private:
  const bool paused_;
  const bool had_thread_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_LIMIT_WATCH_H_
