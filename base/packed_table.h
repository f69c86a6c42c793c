// A handle to a mapped array of 2^bits + kSpare items, indexed by the top bits
// of a hash. It is one word, the address plus the shift that turns a hash into
// an index, so nobody can pair one table's address with another's size.

#ifndef HELDMEM_BASE_PACKED_TABLE_H_
#define HELDMEM_BASE_PACKED_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/pages.h"

namespace heldmem {

template <typename T, size_t kSpare = 0>
class PackedTable {
 public:
  constexpr PackedTable() = default;

  // Zeroed. Converts to false if there is no memory.
  static PackedTable Map(int bits) {
    PackedTable table;
    if (void* pages = MapPages(BytesFor(bits))) {
      table = PackedTable(static_cast<char*>(pages), bits);
    }
    return table;
  }

  void Unmap() const {
    if (*this) UnmapPages(pages(), BytesFor(bits()));
  }
  void Retire() const {
    if (*this) RetirePages(pages(), BytesFor(bits()));
  }

  explicit operator bool() const { return word_ != nullptr; }
  int bits() const { return 64 - shift(); }
  T& At(uint64_t hash) const { return first()[hash >> shift()]; }

  std::span<T> items() const {
    return {first(), *this ? (size_t{1} << bits()) + kSpare : 0};
  }

 private:
  PackedTable(char* pages, int bits) : word_(pages + 64 - bits) {}

  static size_t BytesFor(int bits) {
    return ((size_t{1} << bits) + kSpare) * sizeof(T);
  }
  int shift() const { return reinterpret_cast<uintptr_t>(word_) & 63; }
  void* pages() const { return word_ - shift(); }
  T* first() const { return static_cast<T*>(pages()); }

  char* word_ = nullptr;
};

}  // namespace heldmem

#endif  // HELDMEM_BASE_PACKED_TABLE_H_
