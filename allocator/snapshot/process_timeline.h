// This process's timeline. A forked child starts with an empty one.

#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_PROCESS_TIMELINE_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_PROCESS_TIMELINE_H_

#include <cstdint>

#include "allocator/snapshot/profile_stream.h"

namespace heldmem {

// Adds a point, and spends up to `millis` on counting mappings and the like. If
// `rationed`, counts take 1% of the time at most. It opens files, so it is for
// jobs.
void NoteTimelinePoint(uint64_t millis, bool rationed);

void WriteTimeline(ProfileStream& out);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_PROCESS_TIMELINE_H_
