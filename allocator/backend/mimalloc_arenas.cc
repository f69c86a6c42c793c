// An arena begins with a header, whose fields move from release to release.
// Four in a row point to the bitmaps that follow it: free, committed, dirty and
// to be purged. A bitmap begins with its number of chunks and ends with them.

#include "allocator/backend/mimalloc_arenas.h"

#include <array>
#include <optional>

#include "base/kernel_copy.h"
#include "platform/cpu.h"

namespace heldmem {
namespace {

constexpr size_t kSliceBytes = 64 << 10;
constexpr size_t kSlicesInChunk = 512;
constexpr size_t kChunkSpan = kSlicesInChunk * kSliceBytes;

// A bit for each slice. Aligned to its size, so it lies within a page.
using SliceBits = std::array<uint64_t, kSlicesInChunk / 64>;

// The addresses of two bitmaps' first chunks.
struct Bitmaps {
  uintptr_t free;
  uintptr_t to_purge;
};

std::optional<Bitmaps> FindBitmaps(AddressRange arena) {
  const auto header = ReadOrZeros<std::array<uintptr_t, 32>>(arena.start);
  const size_t chunks = arena.size() / kChunkSpan;
  const size_t bits_size = chunks * sizeof(SliceBits);
  const auto is_bitmap = [&](uintptr_t start, uintptr_t end) {
    return arena.start < start && start < end && end - start > bits_size &&
           end < arena.end && start % sizeof(SliceBits) == 0 &&
           ReadOrZeros<size_t>(start) == chunks;
  };
  for (size_t i = 0; i + 3 < header.size(); ++i) {
    const uintptr_t free = header[i], committed = header[i + 1],
                    dirty = header[i + 2], to_purge = header[i + 3];
    const uintptr_t end = to_purge + (to_purge - dirty);
    if (dirty - committed == to_purge - dirty &&
        free < arena.start + PageSize() && is_bitmap(free, committed) &&
        is_bitmap(committed, dirty) && is_bitmap(dirty, to_purge) &&
        is_bitmap(to_purge, end)) {
      return Bitmaps{committed - bits_size, end - bits_size};
    }
  }
  return std::nullopt;
}

}  // namespace

bool ListAwaitingPurge(AddressRange mapping,
                       StableVector<AddressRange>& stretches) {
  if (mapping.size() < kChunkSpan) return false;
  const std::optional<Bitmaps> bitmaps = FindBitmaps(mapping);
  if (!bitmaps) return false;
  for (size_t chunk = 0; chunk < mapping.size() / kChunkSpan; ++chunk) {
    const auto to_purge =
        ReadOrZeros<SliceBits>(bitmaps->to_purge + chunk * sizeof(SliceBits));
    if (to_purge == SliceBits{}) continue;
    // A slice that is used again keeps its mark for the purge.
    const auto free =
        ReadOrZeros<SliceBits>(bitmaps->free + chunk * sizeof(SliceBits));
    for (size_t slice = 0; slice < kSlicesInChunk; ++slice) {
      const uint64_t both = to_purge[slice / 64] & free[slice / 64];
      if ((both >> (slice % 64) & 1) == 0) continue;
      const uintptr_t start =
          mapping.start + chunk * kChunkSpan + slice * kSliceBytes;
      const uint32_t count = stretches.size();
      if (count > 0 && stretches[count - 1].end == start) {
        stretches[count - 1].end += kSliceBytes;
      } else if (!stretches.Append({start, start + kSliceBytes})) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace heldmem
