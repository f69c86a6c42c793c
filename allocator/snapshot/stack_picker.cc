#include "allocator/snapshot/stack_picker.h"

#include <algorithm>

#include "base/hash_index.h"

namespace heldmem {
namespace {

using Size = StackPicker::Size;

constexpr double Size::* kFigures[] = {
    &Size::held, &Size::allocated, &Size::peak, &Size::growth, &Size::pinned};

}  // namespace

void StackPicker::Add(const Size& size) {
  for (const auto figure : kFigures) total_.*figure += size.*figure;
}

void StackPicker::Limit(uint64_t most) {
  const auto in_use = std::ranges::count_if(
      kFigures, [&](auto figure) { return total_.*figure > 0; });
  picks_per_figure_ = static_cast<double>(most) /
                      static_cast<double>(std::max<int64_t>(in_use, 1));
}

double StackPicker::WeightOf(const Size& size, uint64_t hash) const {
  double chance = 0;
  for (const auto figure : kFigures) {
    chance += picks_per_figure_ * size.*figure / std::max(total_.*figure, 1.0);
  }
  if (chance >= 1) return 1;
  const uint64_t random = SpreadBits(SpreadBits(hash) >> 23);
  return static_cast<double>(random >> 11) * 0x1p-53 < chance ? 1 / chance : 0;
}

uint64_t StackPicker::held_interval() const {
  return static_cast<uint64_t>(total_.held / picks_per_figure_) + 1;
}

}  // namespace heldmem
