// Says when the timeline gets a point.
//
// Nothing wakes for it. A thread that is on a slow path anyway, or is about to
// wait, sees that one is due: after a 24th of the uptime, but not within 200 ms
// and at least every 15 s. So a process that is blocked costs nothing.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_TIMELINE_WATCH_H_
#define HELDMEM_ALLOCATOR_TRIGGER_TIMELINE_WATCH_H_

#include <cstdint>

namespace heldmem {

// Call when the process is ready for snapshots, and in each forked child.
void StartTimeline();

// These may be called from any context, with little stack.
void NoteTimelineIfDue();
// Has the next call note a point, however recent the last is.
void MakeTimelineDue();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_TIMELINE_WATCH_H_
