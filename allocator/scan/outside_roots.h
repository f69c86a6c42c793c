// The pointers that a copy of the process would lack, or would not have to
// itself: those in shared memory, in memory that no child gets, and in the
// kernel. They are saved while the threads stand still.

#ifndef HELDMEM_ALLOCATOR_SCAN_OUTSIDE_ROOTS_H_
#define HELDMEM_ALLOCATOR_SCAN_OUTSIDE_ROOTS_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "allocator/memory/regions.h"
#include "base/pages.h"
#include "schema/figures.h"

namespace heldmem {

class OutsideRoots {
 public:
  struct Saved {
    schema::RootKind kind;
    AddressRange words;
  };

  OutsideRoots() = default;
  ~OutsideRoots();
  OutsideRoots(const OutsideRoots&) = delete;
  OutsideRoots& operator=(const OutsideRoots&) = delete;

  // While the program runs. Returns why they cannot all be had, as a clause; or
  // nothing.
  std::string_view Find();
  // Returns false if there are now too many, or some cannot be read.
  bool Save();

  std::span<const Saved> saved() const { return saved_; }
  uint64_t bytes() const { return expected_bytes_; }

 private:
  std::string_view Consider(const Region& region);
  bool FindPollers();
  bool SaveRegion(const Region& region);
  bool SaveNumbersAfter(std::string_view label, const char* path);

  StableVector<Region> regions_;
  StableVector<uint64_t> pollers_;  // The descriptors of epoll.
  uint64_t expected_bytes_ = 0, unforked_bytes_ = 0;
  MappedArray<uintptr_t> words_;
  size_t used_ = 0;
  Saved saved_[3] = {};
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SCAN_OUTSIDE_ROOTS_H_
