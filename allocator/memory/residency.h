// Tells which of this process's pages are in memory, without touching them.

#ifndef HELDMEM_ALLOCATOR_MEMORY_RESIDENCY_H_
#define HELDMEM_ALLOCATOR_MEMORY_RESIDENCY_H_

#include <cstdint>

#include "base/file.h"
#include "platform/address_range.h"

namespace heldmem {

class Residency {
 public:
  Residency();

  // If not, every page is taken to be resident.
  bool available() const { return pagemap_ || may_call_mincore_; }

  bool IsResident(uintptr_t address);
  uint64_t ResidentBytes(AddressRange range);

 private:
  static constexpr uint64_t kBatchPages = 512;

  void Load(uint64_t batch);

  File pagemap_;
  bool may_call_mincore_ = false;
  uint64_t batch_ = UINT64_MAX;
  uint64_t resident_in_batch_ = 0;
  bool resident_[kBatchPages];
};

// The process's resident bytes, by the kernel's running count; 0 without /proc.
uint64_t ResidentBytesNow();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_RESIDENCY_H_
