#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_LOCATIONS_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_LOCATIONS_H_

#include <cstdint>

#include "allocator/snapshot/profile_stream.h"
#include "base/pages.h"
#include "unwind/frame_rule.h"

namespace heldmem {

// The frames that a snapshot's stacks refer to.
class UsedFrames {
 public:
  // Makes room for the frames that exist now. False if there is no memory.
  [[nodiscard]] bool Reset();

  void Add(FrameId frame) {
    (frame < kFirstJavaFrame ? code_[frame] : java_[frame - kFirstJavaFrame]) =
        true;
  }

  // Writes their mappings, locations and functions. A location's id is its
  // FrameId.
  void Write(uint64_t process_start_wall_nanos, ProfileStream& out) const;

 private:
  MappedArray<bool> code_;
  MappedArray<bool> java_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_LOCATIONS_H_
