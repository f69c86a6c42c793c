// A huge array of zeroed items, of which only the used blocks of 2^kBlockBits
// exist. For one thread at a time, and whole after any prefix of its stores.

#ifndef HELDMEM_BASE_SPARSE_ARRAY_H_
#define HELDMEM_BASE_SPARSE_ARRAY_H_

#include <cstdint>
#include <optional>

#include "base/hash_index.h"
#include "base/pages.h"

namespace heldmem {

template <typename T, int kBlockBits>
class SparseArray {
 public:
  // Null if nothing near `index` was ever made.
  T* Find(uint64_t index) const {
    const uint64_t number = index >> kBlockBits;
    const std::optional<uint32_t> id =
        index_.Find(SpreadBits(number),
                    [&](uint32_t i) { return blocks_[i].number == number; });
    return id ? blocks_[*id].items + index % (1 << kBlockBits) : nullptr;
  }

  // Null if there is no memory.
  T* Make(uint64_t index) {
    if (T* item = Find(index)) return item;
    const Block block = {
        index >> kBlockBits,
        static_cast<T*>(storage_.Allocate(sizeof(T) << kBlockBits))};
    const bool made = block.items != nullptr && blocks_.Append(block) &&
                      index_.Add(SpreadBits(block.number), blocks_.size() - 1);
    return made ? Find(index) : nullptr;
  }

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (uint32_t i = 0; i < blocks_.size(); ++i) {
      for (T& item : std::span(blocks_[i].items, 1 << kBlockBits)) visit(item);
    }
  }

  void Clear() {
    index_.Clear();
    blocks_.Clear();
    storage_.Clear();
  }

 private:
  struct Block {
    uint64_t number;
    T* items;
  };

  StableVector<Block> blocks_;
  HashIndex index_;
  Arena storage_;
};

}  // namespace heldmem

#endif  // HELDMEM_BASE_SPARSE_ARRAY_H_
