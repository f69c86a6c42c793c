// Storage that comes straight from the kernel, never from the measured heap.
// Nothing here locks, and every allocation can fail.

#ifndef HELDMEM_BASE_PAGES_H_
#define HELDMEM_BASE_PAGES_H_

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/check.h"
#include "platform/address_range.h"

namespace heldmem {

// Returns zeroed memory, or null.
void* MapPages(size_t size);
void UnmapPages(void* pages, size_t size);

// Gives the memory back but keeps the addresses, for storage that a reader
// without a lock may still look at. It reads as zeros or as it was.
void RetirePages(void* pages, size_t size);

// As MapPages, for a stack: the page below cannot be touched. It is never
// unmapped, and MappedBytes leaves it out.
char* MapGuardedPages(size_t size);

// The total of what is mapped through the functions above and not retired.
size_t MappedBytes();

// Lists that memory, retired or not, but for any beyond the first
// kMostOwnMappings.
inline constexpr size_t kMostOwnMappings = 512;
void ForEachOwnMapping(void (*visit)(AddressRange range, void* argument),
                       void* argument);

// Keeps the compiler from reordering the stores on either side. A child forked
// by another thread sees some prefix of this thread's stores, and the tables
// are written so that they can be repaired from any prefix.
inline void OrderStores() {
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

// A zeroed array that lives as long as this object.
template <typename T>
class MappedArray {
 public:
  MappedArray() = default;
  ~MappedArray() {
    if (!items_.empty()) {
      UnmapPages(static_cast<void*>(items_.data()), items_.size_bytes());
    }
  }
  MappedArray(const MappedArray&) = delete;
  MappedArray& operator=(const MappedArray&) = delete;

  // Drops the contents. On failure the array stays as it was.
  [[nodiscard]] bool Reset(size_t count) {
    MappedArray fresh;
    if (count > 0) {
      auto* items = static_cast<T*>(MapPages(count * sizeof(T)));
      if (items == nullptr) return false;
      fresh.items_ = {items, count};
    }
    std::swap(items_, fresh.items_);
    return true;
  }

  // Doubles the size, and keeps the contents.
  [[nodiscard]] bool Grow() {
    MappedArray larger;
    if (!larger.Reset(std::max<size_t>(2 * size(), 256))) return false;
    std::ranges::copy(items_, larger.items_.begin());
    std::swap(items_, larger.items_);
    return true;
  }

  T& operator[](size_t index) const {
    HELDMEM_CHECK(index < size());
    return items_[index];
  }
  std::span<T> span() const { return items_; }
  size_t size() const { return items_.size(); }

 private:
  std::span<T> items_;
};

// An array that only grows, and whose elements never move. One thread at a time
// may append; any thread may read the elements below size(). It has no
// destructor, so that a global one outlives every thread.
template <typename T>
class StableVector {
 public:
  static_assert(std::is_trivially_copyable_v<T>);

  [[nodiscard]] bool Append(const T& item) {
    const uint32_t index = size();
    const auto [chunk, offset] = Locate(index);
    if (chunk >= kChunks) return false;
    if (chunks_[chunk] == nullptr) {
      chunks_[chunk] = static_cast<T*>(MapPages(ChunkBytes(chunk)));
      if (chunks_[chunk] == nullptr) return false;
    }
    chunks_[chunk][offset] = item;
    size_.store(index + 1, std::memory_order_release);
    return true;
  }

  T& operator[](uint32_t index) const {
    HELDMEM_CHECK(index < size());
    const auto [chunk, offset] = Locate(index);
    return chunks_[chunk][offset];
  }

  uint32_t size() const { return size_.load(std::memory_order_acquire); }

  void Clear() {
    size_.store(0, std::memory_order_release);
    for (uint32_t chunk = 0; chunk < kChunks; ++chunk) {
      T* items = std::exchange(chunks_[chunk], nullptr);
      if (items != nullptr) UnmapPages(items, ChunkBytes(chunk));
    }
  }

 private:
  // Each chunk is twice the size of the one before.
  static constexpr uint32_t kFirstChunkBits = 10;
  static constexpr uint32_t kChunks = 21;

  static size_t ChunkBytes(uint32_t chunk) {
    return sizeof(T) << (kFirstChunkBits + chunk);
  }

  static std::pair<uint32_t, uint32_t> Locate(uint32_t index) {
    const uint32_t position = index + (1U << kFirstChunkBits);
    const uint32_t top_bit = 31 - std::countl_zero(position);
    return {top_bit - kFirstChunkBits, position ^ (1U << top_bit)};
  }

  T* chunks_[kChunks] = {};
  std::atomic<uint32_t> size_ = 0;  // Publishes the elements below it.
};

// Hands out zeroed pieces, aligned to 8, that last until Clear(). For one
// thread at a time.
class Arena {
 public:
  void* Allocate(size_t size);
  // With a zero byte after it.
  const char* Copy(std::string_view text);
  void Clear();

 private:
  struct Block {
    Block* previous;
    size_t size;
    size_t used;
  };

  Block* newest_ = nullptr;
};

}  // namespace heldmem

#endif  // HELDMEM_BASE_PAGES_H_
