#include "allocator/memory/unlisted.h"

#include <algorithm>

#include "allocator/backend/glibc_arenas.h"
#include "base/kernel_copy.h"
#include "platform/cpu.h"
#include "platform/libc.h"
#include "platform/loader/launch.h"
#include "platform/page.h"

namespace heldmem {

void UnlistedMemory::AllowFor(uint64_t resident_bytes) {
  pages_left_ += 16 + 4 * resident_bytes / PageSize();
}

// A page, or the end of `range`.
uintptr_t UnlistedMemory::NextToRead(AddressRange range) {
  if (pages_left_ == 0 || range.empty()) return range.end;
  --pages_left_;
  return residency_.NextResident(range);
}

// A thread's control block lies at the top of its stack. The main thread's lies
// elsewhere.
bool UnlistedMemory::IsStack(AddressRange range) {
  uintptr_t words[kSmallestPageSize / sizeof(uintptr_t)];
  const uintptr_t top = range.end - sizeof words;
  if (!residency_.IsResident(top)) return false;
  const iovec piece = {reinterpret_cast<void*>(top), sizeof words};
  GatherThroughKernel({&piece, 1}, words);
  const uintptr_t thread = FindThreadPointer(words, top);
  return thread != 0 && thread != ThisLaunch().main_thread;
}

// The first one that starts in `range`, before `limit`; or nothing, at `limit`.
// Its header is resident, and reads: nothing before me, and whole pages that
// are a mapping of their own.
AddressRange UnlistedMemory::FindDirectBlock(AddressRange range,
                                             uintptr_t limit) {
  constexpr size_t kBatchPages = 128;
  struct Header {
    uint64_t before, size_and_flags;
  } headers[kBatchPages];
  iovec pieces[kBatchPages];
  for (uintptr_t page = range.start; page < limit;) {
    size_t count = 0;
    for (; count < kBatchPages && (page = NextToRead({page, limit})) < limit;
         page += PageSize()) {
      pieces[count++] = {reinterpret_cast<void*>(page), sizeof(Header)};
    }
    GatherThroughKernel({pieces, count}, headers);
    for (size_t i = 0; i < count; ++i) {
      const auto start = reinterpret_cast<uintptr_t>(pieces[i].iov_base);
      const uint64_t size = headers[i].size_and_flags - 2;
      if (headers[i].before == 0 && size % PageSize() == 0 && size > 0 &&
          size <= range.end - start) {
        return {start, start + size};
      }
    }
  }
  return {limit, limit};
}

// The first part of `range` that is a heap of glibc's; empty if none is.
AddressRange UnlistedMemory::FindHeap(AddressRange range) {
  const AddressRange main = range.Within(GlibcMainHeap());
  if (!main.empty()) return main;
  // A header at the very start is worth fetching from swap.
  for (uintptr_t page = range.start; page < range.end;) {
    const uintptr_t start = page / kGlibcHeapAlignment * kGlibcHeapAlignment;
    if (start == range.start || residency_.IsResident(start)) {
      const AddressRange heap = range.Within(GlibcHeapAt(start));
      if (!heap.empty()) return heap;
    }
    // Each blind read in a void would cost the program two page tables.
    if (!residency_.available() && range.size() / PageSize() > pages_left_) {
      break;
    }
    page = NextToRead({start + kGlibcHeapAlignment, range.end});
  }
  return {};
}

Unlisted UnlistedMemory::Identify(AddressRange range) {
  using Kind = Unlisted::Kind;
  // First, since thousands may lie side by side, and the search for a heap
  // covers all the rest of the range.
  ++pages_left_;
  const AddressRange first = FindDirectBlock(range, range.start + PageSize());
  if (!first.empty()) return {Kind::kDirectBlock, first};

  const AddressRange heap = FindHeap(range);
  if (!heap.empty() && heap.start == range.start) return {Kind::kHeap, heap};
  if (!heap.empty()) range.end = heap.start;

  // A stack starts a region, above its guard; what follows it may have merged
  // with it.
  if (IsStack(range)) return {Kind::kStack, range};
  const AddressRange block = FindDirectBlock(range, range.end);
  if (block.start == range.start) return {Kind::kDirectBlock, block};
  const AddressRange before = {range.start, block.start};
  const bool stack = !block.empty() && IsStack(before);
  return {stack ? Kind::kStack : Kind::kOther, before};
}

}  // namespace heldmem
