#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_LOCATIONS_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_LOCATIONS_H_

#include <span>

#include "allocator/snapshot/profile_stream.h"
#include "unwind/code_map.h"

namespace heldmem {

// Writes the mappings, locations and functions of the frames marked in `used`.
// A location's id is its FrameId.
void WriteLocations(CodeMap& code, std::span<const bool> used,
                    ProfileStream& out);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_LOCATIONS_H_
