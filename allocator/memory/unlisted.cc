#include "allocator/memory/unlisted.h"

#include <algorithm>
#include <optional>
#include <span>

#include "allocator/backend/glibc_arenas.h"
#include "allocator/backend/glibc_chunk.h"
#include "allocator/threads/own_threads.h"
#include "base/kernel_copy.h"
#include "platform/cpu.h"
#include "platform/libc.h"
#include "platform/loader/control_block.h"
#include "platform/loader/launch.h"
#include "platform/page.h"

namespace heldmem {
namespace {

using Kind = Unlisted::Kind;

}  // namespace

std::optional<ThreadStack> StackEndingAt(uintptr_t end, Residency& residency) {
  constexpr size_t kPieceWords = kSmallestPageSize / sizeof(uintptr_t);
  const AddressRange place = PlaceOfControlBlock(end);
  if (!residency.IsResident(place.start) &&
      !residency.IsResident(place.end - 1)) {
    return std::nullopt;
  }
  uintptr_t storage[2 * kPieceWords];
  const std::span<const uintptr_t> words(storage,
                                         place.size() / sizeof(uintptr_t));
  const iovec pieces[] = {
      {reinterpret_cast<void*>(place.start), kSmallestPageSize},
      {reinterpret_cast<void*>(place.end - kSmallestPageSize),
       kSmallestPageSize}};
  GatherThroughKernel({pieces, words.size() / kPieceWords}, storage);
  for (size_t i = 0; i < words.size(); ++i) {
    const uintptr_t block = place.start + i * sizeof(uintptr_t);
    if (!IsControlBlock(words.subspan(i), block)) continue;
    // The main thread's is not on its stack.
    if (ThreadPointerOf(block) == ThisLaunch().main_thread) break;
    // The block has the stack's start, and then its size.
    const auto start = std::ranges::adjacent_find(
        words.subspan(i), [&](uintptr_t first, uintptr_t size) {
          return first != 0 && first < place.start && first % PageSize() == 0 &&
                 first + size == end;
        });
    return {{start == words.end() ? 0 : *start, block}};
  }
  return std::nullopt;
}

// Before glibc 2.26, libpthread calls mmap as any other library does.
bool IsStackThatLibcMapped(AddressRange mapping, Residency& residency) {
  if (GlibcVersion().empty() || GlibcVersion() >= "2.26") return false;
  // HotSpot maps guard pages of its own over the bottom.
  const uintptr_t bottom =
      StackEndingAt(mapping.end, residency).value_or(ThreadStack()).start;
  return bottom != 0 && bottom <= mapping.start;
}

void UnlistedMemory::AllowFor(uint64_t resident_bytes) {
  pages_left_ += 16 + 4 * resident_bytes / PageSize();
}

// A page, or the end of `range`.
uintptr_t UnlistedMemory::NextToRead(AddressRange range) {
  if (pages_left_ == 0 || range.empty()) return range.end;
  --pages_left_;
  return residency_.NextResident(range);
}

void UnlistedMemory::Give(Kind kind, AddressRange range) {
  if (!range.empty()) receiver_.AddUnlisted({kind, range});
}

// Gives away the stacks at the end of `range`, and returns where they start.
uintptr_t UnlistedMemory::TakeStacks(AddressRange range, bool only_if_bounded) {
  while (!range.empty() && !MustStop()) {
    const std::optional<ThreadStack> stack =
        StackEndingAt(range.end, residency_);
    if (!stack || (stack->start == 0 && only_if_bounded)) break;
    const uintptr_t start = std::max(range.start, stack->start);
    receiver_.AddUnlisted(
        {Kind::kStack, {start, range.end}, stack->start != 0});
    range.end = start;
  }
  return range.end;
}

// The first one that starts in `range`; or nothing, at its end. Its header is
// resident.
Unlisted UnlistedMemory::FindDirectBlock(AddressRange range, uintptr_t reach) {
  constexpr size_t kBatchPages = 128;
  Chunk headers[kBatchPages];
  iovec pieces[kBatchPages];
  // One page at first, since thousands of blocks may lie side by side.
  size_t most = 1;
  ++pages_left_;
  for (uintptr_t page = range.start; page < range.end; most = kBatchPages) {
    size_t count = 0;
    for (; count < most && (page = NextToRead({page, range.end})) < range.end;
         page += PageSize()) {
      pieces[count++] = {reinterpret_cast<void*>(page), sizeof(Chunk)};
    }
    GatherThroughKernel({pieces, count}, headers);
    for (size_t i = 0; i < count; ++i) {
      const auto start = reinterpret_cast<uintptr_t>(pieces[i].iov_base);
      const uint64_t size = headers[i].SizeOfOwnMapping();
      if (size > 0 && size <= reach - start) {
        return {Kind::kDirectBlock, {start, start + size}};
      }
    }
  }
  return {Kind::kOther, {range.end, range.end}};
}

// The first part of `range` that is a heap of glibc's; empty if none is.
AddressRange UnlistedMemory::FindHeap(AddressRange range) {
  const AddressRange main = range.Within(GlibcMainHeap());
  if (!main.empty()) return main;
  const auto heap_at = [&](uintptr_t start) {
    // A header at the very start is worth fetching from swap.
    return start == range.start || residency_.IsResident(start)
               ? range.Within(GlibcHeapAt(start))
               : AddressRange{};
  };
  const AddressRange begun =
      heap_at(range.start - range.start % kLargestGlibcHeap);
  if (!begun.empty()) return begun;
  for (uintptr_t page = range.start; page < range.end;) {
    const uintptr_t start = page - page % kSmallestGlibcHeap;
    if (const AddressRange heap = heap_at(start); !heap.empty()) return heap;
    // Each blind read in a void would cost the program two page tables.
    if (!residency_.available() && range.size() / PageSize() > pages_left_) {
      break;
    }
    page = NextToRead({start + kSmallestGlibcHeap, range.end});
  }
  return {};
}

// Without the break, the main arena maps pieces that have no header. Each
// starts with a chunk that has none before it, and ends in a fence or the top.
AddressRange UnlistedMemory::FindScatteredHeap(AddressRange range) {
  if (scattered_top_end_ == 0) return {};
  uintptr_t start = 0;
  for (uintptr_t page = range.start;
       (page = NextToRead({page, range.end})) < range.end; page += PageSize()) {
    if (start != 0 && start < scattered_top_end_ &&
        scattered_top_end_ <= page) {
      break;
    }
    const uintptr_t end = page + PageSize();
    Chunk edges[2];
    const iovec pieces[] = {
        {reinterpret_cast<void*>(page), sizeof(Chunk)},
        {reinterpret_cast<void*>(end - sizeof(Chunk)), sizeof(Chunk)}};
    GatherThroughKernel(pieces, edges);
    if (start == 0 && edges[0].MayStartMainHeap()) start = page;
    if (start != 0 && edges[1].IsFence()) return {start, end};
  }
  return start == 0 ? AddressRange{}
                    : range.Within({start, scattered_top_end_});
}

void UnlistedMemory::DivideBetweenBlocks(AddressRange range) {
  while (!range.empty() && !MustStop()) {
    const AddressRange heap = FindScatteredHeap(range);
    const AddressRange before = {range.start,
                                 heap.empty() ? range.end : heap.start};
    Give(Kind::kOther,
         {before.start, TakeStacks(before, /*only_if_bounded=*/false)});
    Give(Kind::kHeap, heap);
    range.start = heap.empty() ? range.end : heap.end;
  }
}

void UnlistedMemory::DivideBetweenHeaps(AddressRange range, uintptr_t reach) {
  // First, so that their pages need not be searched.
  const uintptr_t stacks = TakeStacks(range, /*only_if_bounded=*/true);
  if (stacks != range.end) reach = range.end = stacks;
  while (!range.empty() && !MustStop()) {
    last_block_ = FindDirectBlock(range, reach);
    DivideBetweenBlocks({range.start, last_block_.range.start});
    Give(last_block_.kind, range.Within(last_block_.range));
    range.start = last_block_.range.end;
  }
}

void UnlistedMemory::Divide(AddressRange range, uintptr_t reach) {
  Give(last_block_.kind, range.Within(last_block_.range));
  range.start = std::max(range.start, last_block_.range.end);
  while (!range.empty() && !MustStop()) {
    const AddressRange heap = FindHeap(range);
    if (heap.empty()) return DivideBetweenHeaps(range, reach);
    DivideBetweenHeaps({range.start, heap.start}, heap.start);
    Give(Kind::kHeap, heap);
    range.start = heap.end;
  }
}

}  // namespace heldmem
