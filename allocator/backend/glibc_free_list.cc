#include "allocator/backend/glibc_free_list.h"

#include <algorithm>
#include <cstddef>

#include "base/kernel_copy.h"

namespace heldmem {

uintptr_t FreeListWalker::LinkOf(uintptr_t address, uintptr_t forward) const {
  return list_.fast_size != 0 && scrambled_ ? Unscramble(address, forward)
                                            : forward;
}

bool FreeListWalker::Step() {
  if (next_ % Chunk::kAlignment != 0 || !owner_.MayHold(next_)) return false;
  const Chunk chunk = reader_.Read(next_);
  const uintptr_t previous =
      walked_ == 0 ? list_.head : Trail(walked_ - 1).start;
  const AddressRange range = {next_, next_ + chunk.size()};
  const bool linked = list_.fast_size != 0
                          ? chunk.size() == list_.fast_size
                          : chunk.IsPlausible() && chunk.back == previous;
  if (!linked || range.empty() || !owner_.MayHold(range.end - 1)) return false;
  Trail(walked_++) = range;
  next_ = LinkOf(range.start, chunk.forward);
  return true;
}

// A chunk that has left a fast bin can look like its last. So the last few
// links are read again, all at one moment.
bool FreeListWalker::EndIsReal() {
  constexpr uint64_t kMost = 16;
  if (list_.fast_size == 0 || walked_ == 0) return true;
  const uint64_t count = std::min(kMost, walked_ - counted_);
  const uint64_t from = walked_ - count;
  iovec pieces[kMost + 1] = {{const_cast<uintptr_t*>(list_.first), 8}};
  for (uint64_t i = 0; i < count; ++i) {
    const uintptr_t link = Trail(from + i).start + offsetof(Chunk, forward);
    pieces[i + 1] = {reinterpret_cast<void*>(link), 8};
  }
  uintptr_t links[kMost + 1];
  GatherThroughKernel({pieces, count + 1}, links);
  for (uint64_t i = from; i < walked_; ++i) {
    if (LinkOf(Trail(i).start, links[i - from + 1]) !=
        (i + 1 == walked_ ? 0 : Trail(i + 1).start)) {
      return false;
    }
  }
  return from > 0 || links[0] == Trail(0).start;
}

// The next step shows whether the chunk that it comes to is still in a list.
bool FreeListWalker::BackUp(uint64_t steps) {
  reader_.DropCopy();
  walked_ -= std::min(steps, walked_ - counted_);
  for (; walked_ > counted_; --walked_) {
    const AddressRange last = Trail(walked_ - 1);
    const Chunk chunk = ChunkReader::ReadFresh(last.start);
    next_ = LinkOf(last.start, chunk.forward);
    if (chunk.size() == last.size()) return true;
  }
  next_ = __atomic_load_n(list_.first, __ATOMIC_RELAXED);
  return counted_ == 0;
}

bool FreeListWalker::Walk(const FreeList& list) {
  constexpr uint64_t kMostInVain = 256;
  list_ = list;
  counted_ = walked_ = 0;
  BackUp(0);
  uint64_t farthest = 0, in_vain = 0;  // Setbacks since it came farther.
  bool ended = false;
  while (!ended && budget_.Allows()) {
    if (walked_ - counted_ == kTrail) {
      if (!owner_.Count(Trail(counted_++))) return false;
    }
    const bool at_end = next_ == list.head;
    if (at_end ? EndIsReal() : Step()) {
      ended = at_end;
      if (walked_ > farthest) farthest = walked_, in_vain = 0;
      continue;
    }
    ++setbacks_;
    // Ever farther: by 0, 1, 3, 7 and so on.
    const uint64_t steps = (uint64_t{1} << in_vain % 10) - 1;
    if (in_vain == kMostInVain || !BackUp(steps)) break;
    ++in_vain;
  }
  while (counted_ < walked_) {
    if (!owner_.Count(Trail(counted_++))) return false;
  }
  return ended;
}

}  // namespace heldmem
