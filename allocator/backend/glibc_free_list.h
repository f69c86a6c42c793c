// Walks one of glibc's free lists without its lock, which a program with one
// thread would not heed, and which one with several would have to wait for.
//
// Each link is checked. Where the program has changed one under us, the walk
// backs up and goes on, so a chunk is reported only once the walk is well past
// it. It follows a link only into the arena's own heaps.

#ifndef HELDMEM_ALLOCATOR_BACKEND_GLIBC_FREE_LIST_H_
#define HELDMEM_ALLOCATOR_BACKEND_GLIBC_FREE_LIST_H_

#include <cstdint>

#include "allocator/backend/glibc_chunk.h"
#include "allocator/backend/work_budget.h"
#include "platform/address_range.h"

namespace heldmem {

struct FreeList {
  const uintptr_t* first;  // In the arena, which is never unmapped.
  // A bin is a ring, in which the arena's two links stand for a chunk.
  uintptr_t head = 0;
  // A fast bin has no head and no links back, but chunks of one size.
  uint64_t fast_size = 0;
};

class FreeListWalker {
 public:
  class Owner {
   public:
    virtual bool MayHold(uintptr_t chunk) = 0;
    // Returns false to end the walk.
    virtual bool Count(AddressRange chunk) = 0;

   protected:
    ~Owner() = default;
  };

  FreeListWalker(Owner& owner, WorkBudget& budget)
      : owner_(owner), budget_(budget) {}

  // Returns whether it came to the end of the list.
  bool Walk(const FreeList& list);

  // How often a list was seen to have changed.
  uint64_t setbacks() const { return setbacks_; }

 private:
  // The chunks that it can back up over.
  static constexpr uint64_t kTrail = 256;

  AddressRange& Trail(uint64_t index) { return trail_[index % kTrail]; }
  uintptr_t LinkOf(uintptr_t address, uintptr_t forward) const;
  bool Step();
  bool EndIsReal();
  bool BackUp(uint64_t steps);

  Owner& owner_;
  WorkBudget& budget_;
  const bool scrambled_ = FastLinksAreScrambled();
  uint64_t setbacks_ = 0;

  FreeList list_ = {};
  uintptr_t next_ = 0;
  // The trail has the chunks from `counted_` up to `walked_`.
  uint64_t counted_ = 0;
  uint64_t walked_ = 0;
  AddressRange trail_[kTrail];
  ChunkReader reader_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_GLIBC_FREE_LIST_H_
