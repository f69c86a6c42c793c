#include "base/pages.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/syscall.h"

namespace heldmem {
namespace {

constexpr size_t kHugePageSize = size_t{2} << 20;

std::atomic<size_t> mapped_bytes = 0;  // A statistic; orders nothing.

}  // namespace

void* MapPages(size_t size) {
  const int64_t address =
      Syscall(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address < 0) return nullptr;
  // A huge page would make the unused end of a table resident.
  if (size >= kHugePageSize) {
    Syscall(SYS_madvise, address, size, MADV_NOHUGEPAGE);
  }
  mapped_bytes.fetch_add(RoundUpToPage(size), std::memory_order_relaxed);
  return reinterpret_cast<void*>(address);
}

void UnmapPages(void* pages, size_t size) {
  Syscall(SYS_munmap, pages, size);
  mapped_bytes.fetch_sub(RoundUpToPage(size), std::memory_order_relaxed);
}

void RetirePages(void* pages, size_t size) {
  Syscall(SYS_madvise, pages, size, MADV_DONTNEED);
  mapped_bytes.fetch_sub(RoundUpToPage(size), std::memory_order_relaxed);
}

size_t MappedBytes() { return mapped_bytes.load(std::memory_order_relaxed); }

void* Arena::Allocate(size_t size) {
  constexpr size_t kSmallestBlock = size_t{64} << 10;
  constexpr size_t kLargestBlock = size_t{1} << 20;
  size = (size + 7) & ~size_t{7};
  if (newest_ == nullptr || newest_->size - newest_->used < size) {
    const size_t usual = newest_ == nullptr
                             ? kSmallestBlock
                             : std::min(2 * newest_->size, kLargestBlock);
    const size_t bytes = std::max(usual, RoundUpToPage(size + sizeof(Block)));
    auto* block = static_cast<Block*>(MapPages(bytes));
    if (block == nullptr) return nullptr;
    *block = {newest_, bytes, sizeof(Block)};
    OrderStores();
    newest_ = block;
  }
  void* piece = reinterpret_cast<char*>(newest_) + newest_->used;
  newest_->used += size;
  OrderStores();
  return piece;
}

const char* Arena::Copy(std::string_view text) {
  auto* copy = static_cast<char*>(Allocate(text.size() + 1));
  if (copy != nullptr) std::ranges::copy(text, copy);
  return copy;
}

void Arena::Clear() {
  while (newest_ != nullptr) {
    Block* block = std::exchange(newest_, newest_->previous);
    UnmapPages(block, block->size);
  }
}

}  // namespace heldmem
