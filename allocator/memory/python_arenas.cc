#include "allocator/memory/python_arenas.h"

#include <algorithm>

#include "allocator/profile/tracking.h"
#include "allocator/python/objects.h"
#include "allocator/threads/own_threads.h"
#include "base/kernel_copy.h"
#include "unwind/python/interpreter.h"

namespace heldmem {
namespace {

// An arena is cut into pools, each for blocks of one size.
struct PoolHeader {
  uint32_t blocks_in_use, padding;
  uintptr_t lists[3];
  uint32_t arena, size_class, next_offset, last_offset;
};

uint64_t BytesInUse(AddressRange arena, size_t pool_size,
                    Residency& residency) {
  constexpr size_t kMostPools = 64;
  iovec pieces[kMostPools];
  PoolHeader headers[kMostPools];
  size_t count = 0;
  for (uintptr_t pool = (arena.start + pool_size - 1) / pool_size * pool_size;
       pool + pool_size <= arena.end && count < kMostPools; pool += pool_size) {
    if (residency.IsResident(pool)) {
      pieces[count++] = {reinterpret_cast<void*>(pool), sizeof(PoolHeader)};
    }
  }
  GatherThroughKernel({pieces, count}, headers);
  uint64_t bytes = 0;
  for (const PoolHeader& header : std::span(headers, count)) {
    const uint64_t size = (uint64_t{header.size_class} + 1) * 16;
    if (header.last_offset + size == pool_size) {
      bytes += std::min<uint64_t>(header.blocks_in_use * size, pool_size);
    }
  }
  return bytes;
}

}  // namespace

void SplitPythonArenas(Residency& residency, WorkBudget& budget,
                       Ledger& ledger) {
  const std::optional<Interpreter> python = LastInterpreter();
  if (ledger.python_free == 0 || !python || !python->is_read()) return;
  uint64_t late = 0, in_use = 0;
  heap_profile.ForEachMapping([&](const DirectMapping& mapping) {
    if (mapping.kind != ResourceKind::kPythonArena) return true;
    // When time is up, every so many still stand for the rest.
    constexpr uint64_t kStride = 64;
    const uint64_t weight = budget.Allows()         ? 1
                            : ++late % kStride == 1 ? kStride
                                                    : 0;
    if (weight > 0) {
      in_use +=
          weight * BytesInUse(mapping.range, python->build.layout->pool_size(),
                              residency);
    }
    return !MustStop();
  });
  ledger.python_split_is_estimate = late > 0;
  ledger.python_in_use = std::min(in_use, ledger.python_free);
  ledger.python_free -= ledger.python_in_use;
}

// One stack makes one type of object, so one of each is looked at.
void FindReusedObjects(const HeapProfile::Extent& extent, ShareTable& shares) {
  if (StateOfPython() == schema::Python::kNoPython) return;
  heap_profile.ForEachHeldBlock(extent, [&](const LiveBlock& block) {
    StackShares* share = block.source == BlockSource::kPython
                             ? shares.Make(block.stack)
                             : nullptr;
    if (share != nullptr && !share->is_reused) {
      share->is_reused = IsReusedPythonObject(block.address, block.size);
    }
    return !MustStop();
  });
}

}  // namespace heldmem
