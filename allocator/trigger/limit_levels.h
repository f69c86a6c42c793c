// Decides when memory use has come near enough to its limit for another
// snapshot. The levels close in on the limit, so that the last snapshot before
// a kill is a late one, and use that hovers brings ever fewer.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_LIMIT_LEVELS_H_
#define HELDMEM_ALLOCATOR_TRIGGER_LIMIT_LEVELS_H_

#include <cstdint>

namespace heldmem {

class LimitLevels {
 public:
  // Whether `used` has reached a level that has no recent snapshot.
  bool Reach(uint64_t used, uint64_t limit, uint64_t now_millis);

  // How much more may be used before Reach can next return true.
  uint64_t Room(uint64_t used, uint64_t limit) const;

 private:
  uint64_t limit_ = 0;
  int levels_reached_ = 0;
  int descents_ = 0;  // Each doubles the rest before the next.
  bool descending_ = false;
  uint64_t reached_millis_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_LIMIT_LEVELS_H_
