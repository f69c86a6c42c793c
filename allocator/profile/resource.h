// Something that takes memory and is neither a block nor a mapping: a thread, a
// file or segment in shared memory, or a child. Its making is seen and its end
// is not, so a record may outlive it.

#ifndef HELDMEM_ALLOCATOR_PROFILE_RESOURCE_H_
#define HELDMEM_ALLOCATOR_PROFILE_RESOURCE_H_

#include <cstdint>

#include "allocator/profile/record_table.h"
#include "base/hash_index.h"
#include "base/text.h"
#include "schema/figures.h"

namespace heldmem {

using schema::ResourceKind;

struct Resource {
  // What it is a candidate for: each thread is kLiveThread, each child kZombie.
  ResourceKind kind = ResourceKind::kOtherResource;
  int descriptor = -1;  // The one that a file was made with.
  uint64_t key = 0;     // No two of a kind have the same at once.
  uint64_t born_millis = 0;
  uint64_t seen_millis = 0;  // When it was last known to be there.
  RecordId stack = kNoRecord;
  RecordId next = kNoRecord;
  Text<120> path = {};

  uint64_t hash() const { return SpreadBits(key); }
  bool vacant() const { return kind == ResourceKind::kOtherResource; }
  bool indexed() const { return !vacant(); }
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_RESOURCE_H_
