// Picks the stacks to write when there is no time for all. It samples them: the
// large ones stay as they are, and a small one is kept with a chance that is in
// proportion to its size, and made heavier to match. So sums stay unbiased.

#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_STACK_PICKER_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_STACK_PICKER_H_

#include <cstdint>

namespace heldmem {

class StackPicker {
 public:
  // A stack is large if it is so in any of these.
  struct Size {
    double held, allocated, peak, growth, pinned;
  };

  void Add(const Size& size);

  // After the last Add. About `most` stacks will be kept, or fewer.
  void Limit(uint64_t most);

  // What to multiply a stack's figures by; 0 to leave it out. The same `hash`
  // has the same luck in every snapshot.
  double WeightOf(const Size& size, uint64_t hash) const;

  // A stack that holds this much is kept.
  uint64_t held_interval() const;

 private:
  Size total_ = {};
  double picks_per_figure_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_STACK_PICKER_H_
