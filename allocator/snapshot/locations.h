// Writes the names of the frames that a snapshot's stacks refer to. Every frame
// that was added gets a location, named or not.

#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_LOCATIONS_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_LOCATIONS_H_

#include <cstdint>

#include "allocator/snapshot/profile_stream.h"
#include "base/pages.h"
#include "unwind/step.h"

namespace heldmem {

class UsedFrames {
 public:
  // Makes room for the frames that exist now. False if there is no memory.
  [[nodiscard]] bool Reset();

  void Add(FrameId frame) {
    (frame < kFirstRuntimeFrame ? code_[frame]
                                : runtime_[frame - kFirstRuntimeFrame]) = true;
  }

  // Writes their mappings, locations and functions. A location's id is its
  // FrameId.
  void Write(uint64_t process_start_wall_nanos, ProfileStream& out) const;

 private:
  MappedArray<bool> code_;
  MappedArray<bool> runtime_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_LOCATIONS_H_
