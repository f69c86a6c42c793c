// Takes snapshots as memory use nears its limit.
//
// A thread that makes the process grow checks the limit itself, and waits for
// the snapshot, so that no burst can outrun it. Memory can also grow with no
// call that we see: a runtime touches its heap, or a thread fills a tmpfs. Only
// where there is a limit, and that can happen, a thread of ours checks too.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_LIMIT_WATCH_H_
#define HELDMEM_ALLOCATOR_TRIGGER_LIMIT_WATCH_H_

#include <cstdint>

namespace heldmem {

// Call once, when the process is ready for snapshots.
void StartLimitWatch();

// After that, for a process that is running already and may call nothing soon.
void WatchLimitFromNow();

// These may be called from any context, with little stack. Each also keeps the
// timeline.
void CheckLimitIfDue();
// Memory that was asked for has probably been touched by now.
void WatchBeforeWait();
// The program has asked for `bytes` that are not from malloc.
void NoteGrowthOutsideMalloc(uint64_t bytes);
void NoteNewThread();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_LIMIT_WATCH_H_
