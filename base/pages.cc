#include "base/pages.h"

#include <sys/mman.h>

#include <algorithm>

#include "platform/cpu.h"
#include "platform/page.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

constexpr size_t kHugePageSize = size_t{2} << 20;

std::atomic<size_t> mapped_bytes = 0;  // A statistic; orders nothing.

// Each is 0, or a mapping's first page and, above that, its number of pages.
// Filling a slot makes it the mapper's.
constexpr int kPageNumberBits = 36;
std::atomic<uint64_t> own_mappings[kMostOwnMappings];

uint64_t Pack(uintptr_t address, size_t size) {
  return RoundUpToPage(size) / PageSize() << kPageNumberBits |
         address / PageSize();
}

void ReplaceListing(uint64_t old_value, uint64_t new_value) {
  for (std::atomic<uint64_t>& slot : own_mappings) {
    uint64_t seen = slot.load(std::memory_order_relaxed);
    if (seen == old_value && slot.compare_exchange_strong(seen, new_value)) {
      return;
    }
  }
}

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
  ReplaceListing(0, Pack(address, size));
  mapped_bytes.fetch_add(RoundUpToPage(size), std::memory_order_relaxed);
  return reinterpret_cast<void*>(address);
}

char* MapGuardedPages(size_t size) {
  auto* guard = static_cast<char*>(MapPages(PageSize() + size));
  if (guard == nullptr) return nullptr;
  mapped_bytes.fetch_sub(RoundUpToPage(PageSize() + size),
                         std::memory_order_relaxed);
  Syscall(SYS_mprotect, guard, PageSize(), PROT_NONE);
  return guard + PageSize();
}

void UnmapPages(void* pages, size_t size) {
  ReplaceListing(Pack(reinterpret_cast<uintptr_t>(pages), size), 0);
  Syscall(SYS_munmap, pages, size);
  mapped_bytes.fetch_sub(RoundUpToPage(size), std::memory_order_relaxed);
}

void RetirePages(void* pages, size_t size) {
  Syscall(SYS_madvise, pages, size, MADV_DONTNEED);
  mapped_bytes.fetch_sub(RoundUpToPage(size), std::memory_order_relaxed);
}

size_t MappedBytes() { return mapped_bytes.load(std::memory_order_relaxed); }

void ForEachOwnMapping(void (*visit)(AddressRange, void*), void* argument) {
  for (const uint64_t packed : own_mappings) {
    const uintptr_t start =
        packed % (uint64_t{1} << kPageNumberBits) * PageSize();
    if (packed != 0) {
      visit({start, start + (packed >> kPageNumberBits) * PageSize()},
            argument);
    }
  }
}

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
