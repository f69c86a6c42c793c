#include "allocator/memory/unlisted.h"

#include <algorithm>

#include "allocator/backend/glibc_arenas.h"
#include "base/probe.h"
#include "base/syscall.h"
#include "unwind/launch.h"

namespace heldmem {

// A thread's control block lies at the top of its stack, and points to itself
// twice. The main thread's lies elsewhere.
bool UnlistedMemory::IsStack(AddressRange range) {
  uintptr_t words[kPageSize / sizeof(uintptr_t)];
  const uintptr_t top = range.end - kPageSize;
  if (!residency_.IsResident(top) ||
      !CopyThroughKernel(top, words, sizeof words)) {
    return false;
  }
  for (size_t i = 0; i + 2 < std::size(words); i += 4) {
    const uintptr_t address = top + i * sizeof(uintptr_t);
    if (words[i] == address && words[i + 2] == address) {
      return address != ThisLaunch().main_thread;
    }
  }
  return false;
}

// Returns the start of the first one in `range`, or its end. Its header is
// resident, and reads: nothing before me, and whole pages that are a mapping of
// their own.
uintptr_t UnlistedMemory::FindDirectBlock(AddressRange range, uint64_t* size) {
  for (uintptr_t page = range.start; page < range.end; page += kPageSize) {
    uint64_t header[2];
    if (residency_.IsResident(page) &&
        CopyThroughKernel(page, header, sizeof header) && header[0] == 0 &&
        header[1] % kPageSize == 2 && header[1] > kPageSize &&
        header[1] - 2 <= range.end - page) {
      *size = header[1] - 2;
      return page;
    }
  }
  return range.end;
}

Unlisted UnlistedMemory::Identify(AddressRange range) {
  using Kind = Unlisted::Kind;
  const AddressRange heap = FindGlibcHeap(range);
  if (!heap.empty() && heap.start == range.start) return {Kind::kHeap, heap};
  if (!heap.empty()) range.end = heap.start;

  // A stack starts a region, above its guard; what follows it may have merged
  // with it.
  if (IsStack(range)) return {Kind::kStack, range};
  uint64_t size = 0;
  const uintptr_t block = FindDirectBlock(range, &size);
  if (block == range.start) return {Kind::kDirectBlock, {block, block + size}};
  const bool stack = block != range.end && IsStack({range.start, block});
  return {stack ? Kind::kStack : Kind::kOther, {range.start, block}};
}

}  // namespace heldmem
