#include "allocator/memory/unlisted.h"

#include <algorithm>

#include "allocator/backend/glibc_arenas.h"
#include "base/kernel_copy.h"
#include "platform/cpu.h"
#include "platform/libc.h"
#include "platform/loader/launch.h"
#include "platform/page.h"

namespace heldmem {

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
    for (; page < limit && count < kBatchPages; page += PageSize()) {
      if (!residency_.IsResident(page)) continue;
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

Unlisted UnlistedMemory::Identify(AddressRange range) {
  using Kind = Unlisted::Kind;
  // First, since thousands may lie side by side, and the search for a heap
  // covers all the rest of the range.
  const AddressRange first = FindDirectBlock(range, range.start + PageSize());
  if (!first.empty()) return {Kind::kDirectBlock, first};

  const AddressRange heap = FindGlibcHeap(range);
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
