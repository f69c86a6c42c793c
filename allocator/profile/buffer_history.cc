#include "allocator/profile/buffer_history.h"

#include <algorithm>
#include <utility>

namespace heldmem {

void BufferHistory::Resize(uint64_t size, uint64_t now_millis) {
  while (count_ > 1 && layers_[count_ - 2].end >= size) --count_;
  if (count_ > 0 &&
      (size <= this->size() || layers_[count_ - 1].born_millis >= now_millis)) {
    layers_[count_ - 1].end = size;
    return;
  }
  if (count_ == kMostLayers) MergeClosestLayers();
  layers_[count_++] = {size, now_millis};
}

// Merges where that moves the fewest bytes the least far in time.
void BufferHistory::MergeClosestLayers() {
  uint64_t sizes[kMostLayers];
  uint64_t start = 0;
  for (size_t i = 0; i < kMostLayers; ++i) {
    sizes[i] = layers_[i].end - std::exchange(start, layers_[i].end);
  }
  const auto gap = [&](size_t i) {
    return layers_[i + 1].born_millis - layers_[i].born_millis;
  };
  // In KiB, so that a year times a terabyte is the limit.
  const auto cost = [&](size_t i) {
    return (std::min(sizes[i], sizes[i + 1]) / 1024 + 1) * gap(i);
  };
  size_t best = 0;
  for (size_t i = 1; i + 1 < kMostLayers; ++i) {
    if (cost(i) < cost(best)) best = i;
  }
  constexpr uint64_t kParts = 65536;
  const uint64_t later_parts =
      kParts * sizes[best + 1] / (sizes[best] + sizes[best + 1]);
  layers_[best + 1].born_millis =
      layers_[best].born_millis +
      (gap(best) * later_parts + kParts / 2) / kParts;
  std::copy(layers_ + best + 1, layers_ + kMostLayers, layers_ + best);
  --count_;
}

size_t BufferHistories::SlotOf(uintptr_t address) const {
  return std::ranges::find(addresses_, address) - addresses_;
}

bool BufferHistories::PassOn(const Block& old, const Block& successor) {
  if (successor.size < kSmallestBuffer) return false;
  size_t slot = SlotOf(old.address);
  if (slot == kSlots) {
    slot = SlotOf(0);
    if (slot == kSlots) {
      slot = std::ranges::min_element(histories_, {}, &BufferHistory::size) -
             histories_;
      if (histories_[slot].size() >= successor.size) return false;
    }
    histories_[slot] = {};
    histories_[slot].Resize(std::max<uint64_t>(old.size, 1), old.born_millis);
  }
  histories_[slot].Resize(successor.size, successor.born_millis);
  addresses_[slot] = successor.address;
  return true;
}

const BufferHistory* BufferHistories::Find(uintptr_t address) const {
  const size_t slot = SlotOf(address);
  return slot == kSlots ? nullptr : &histories_[slot];
}

void BufferHistories::Forget(uintptr_t address) {
  if (const size_t slot = SlotOf(address); slot != kSlots) addresses_[slot] = 0;
}

void BufferHistories::Clear() { std::ranges::fill(addresses_, 0); }

}  // namespace heldmem
