// Where HotSpot has reserved its heap and its code cache.

#ifndef HELDMEM_ALLOCATOR_JVM_RANGES_H_
#define HELDMEM_ALLOCATOR_JVM_RANGES_H_

#include <optional>

#include "platform/address_range.h"

namespace heldmem {

struct JvmRanges {
  AddressRange heap;  // Empty under ZGC, whose heap is a file.
  AddressRange code;
};

// It opens a file, so it is for jobs.
std::optional<JvmRanges> ReadJvmRanges();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_JVM_RANGES_H_
