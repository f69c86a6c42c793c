#include "allocator/scan/marker.h"

#include <algorithm>
#include <cstring>

namespace heldmem {
namespace {

uintptr_t WordAt(uintptr_t address) {
  uintptr_t word;
  memcpy(&word, reinterpret_cast<const void*>(address), sizeof word);
  return word;
}

}  // namespace

template <typename Found>
void Marker::ForEachPointer(AddressRange range, uintptr_t reach, Found found) {
  constexpr uintptr_t kWord = sizeof(uintptr_t);
  constexpr uintptr_t kUntagged = (uintptr_t{1} << cpu::kAddressBits) - 1;
  const AddressRange bounds = blocks_.bounds();
  const auto offer = [&](uintptr_t value, uintptr_t at) {
    if (value - bounds.start >= bounds.size()) return;
    if (const uintptr_t block = blocks_.FindUnmarked(value)) found(block, at);
  };
  for (uintptr_t at = range.start; at + kWord <= range.end; at += kWord) {
    const uintptr_t word = WordAt(at);
    offer(word & kUntagged, at);
    if (at + 2 * kWord > reach || (word | WordAt(at + kWord)) == 0) continue;
#pragma GCC unroll 7
    for (uintptr_t shift = 1; shift < kWord; ++shift) {
      offer(WordAt(at + shift), at + shift);
    }
  }
  observer_.OnScanned(range.size());
}

void Marker::Push(Work work) {
  if (count_ == ring_.size()) {
    out_of_memory_ |= !ring_.Grow();
    if (out_of_memory_) return;
    std::copy_n(ring_.span().begin(), first_,
                ring_.span().subspan(count_).begin());
  }
  __builtin_prefetch(reinterpret_cast<const void*>(work.from));
  ring_[(first_ + count_++) & (ring_.size() - 1)] = work;
}

void Marker::Reach(Work block) {
  blocks_.Mark(block.from);
  block.trail =
      observer_.OnMarked(block.from, block.trail, root_words_[block.root]);
  Push(block);
}

void Marker::ScanOnePage(Work work) {
  const uintptr_t end = blocks_.EndInPage(work.from);
  const uintptr_t next_page = (work.from | (BlockMap::kPage - 1)) + 1;
  if (end == 0) Push({next_page, work.trail, work.root});
  if (!blocks_.HasFlag(work.from, BlockMap::kTouched)) return;
  const AddressRange range = {work.from, end == 0 ? next_page : end};
  const bool goes_on =
      end == 0 && blocks_.HasFlag(next_page, BlockMap::kTouched);
  ForEachPointer(range, range.end + (goes_on ? sizeof(uintptr_t) : 0),
                 [&](uintptr_t block, uintptr_t /*at*/) {
                   Reach({block, work.trail, work.root});
                 });
}

// Breadth first gives the shortest trails, and takes no room for a long list.
// Depth first takes none for a wide tree.
void Marker::Finish() {
  constexpr size_t kWidest = 1 << 15;
  while (count_ > 0 && !out_of_memory_) {
    const size_t index = --count_ > kWidest ? first_ + count_ : first_++;
    first_ &= ring_.size() - 1;
    ScanOnePage(ring_[index & (ring_.size() - 1)]);
  }
  root_count_ = 0;
}

void Marker::MarkFrom(AddressRange root) {
  constexpr uintptr_t kStep = 1 << 20, kSlack = sizeof(uintptr_t) - 1;
  for (uintptr_t at = (root.start + kSlack) & ~kSlack; at < root.end;
       at += kStep) {
    ForEachPointer(root.Within({at, at + kStep}), root.end,
                   [&](uintptr_t block, uintptr_t word) {
                     root_words_[root_count_] = word;
                     Reach({block, 0, root_count_});
                     if (++root_count_ == kMostRoots) Finish();
                   });
  }
}

void Marker::MarkFromBlock(uintptr_t block, uint32_t trail) {
  root_words_[0] = 0;
  Push({block, trail, 0});
  Finish();
}

}  // namespace heldmem
