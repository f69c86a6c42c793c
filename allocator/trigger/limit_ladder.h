#ifndef HELDMEM_ALLOCATOR_TRIGGER_LIMIT_LADDER_H_
#define HELDMEM_ALLOCATOR_TRIGGER_LIMIT_LADDER_H_

#include <cstdint>

namespace heldmem {

// Decides when memory use has come near enough to its limit for another
// snapshot. The rungs close in on the limit, so that the last snapshot before a
// kill is a late one, and use that hovers brings ever fewer.
class LimitLadder {
 public:
  // Whether `used` has reached a rung that has no recent snapshot.
  bool Climb(uint64_t used, uint64_t limit, uint64_t now_millis);

  // How much more may be used before Climb can next return true.
  uint64_t Room(uint64_t used, uint64_t limit) const;

 private:
  uint64_t limit_ = 0;
  int rungs_climbed_ = 0;
  int descents_ = 0;  // Each doubles the rest before the next.
  bool descending_ = false;
  uint64_t climbed_millis_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_LIMIT_LADDER_H_
