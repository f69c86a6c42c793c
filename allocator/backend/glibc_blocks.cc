#include "allocator/backend/glibc_blocks.h"

#include <cstddef>
#include <span>

#include "allocator/backend/glibc_chunk.h"

namespace heldmem {
namespace {

constexpr uint64_t kBlockAt = offsetof(Chunk, forward);

const Chunk& ChunkAt(uintptr_t address) {
  return *reinterpret_cast<const Chunk*>(address);
}

// Returns whether it came to the top, or to the fences that close a full heap.
// Without a `sink` it only checks.
bool WalkChunks(AddressRange rest, BlockSink* sink) {
  while (rest.size() >= kBlockAt) {
    const Chunk& chunk = ChunkAt(rest.start);
    if (!chunk.IsPlausible()) {
      return rest.size() <= 3 * kBlockAt && chunk.size() <= kBlockAt;
    }
    if (chunk.size() >= rest.size()) return chunk.size() == rest.size();
    const uintptr_t next = rest.start + chunk.size();
    if ((ChunkAt(next).size_and_flags & Chunk::kPreviousInUse) == 0) {
      if (ChunkAt(next).previous_size != chunk.size()) return false;
    } else if (sink != nullptr) {
      // A block in use has the next one's first word too.
      sink->AddBlock(
          {rest.start + kBlockAt, next + sizeof chunk.previous_size});
    }
    rest.start = next;
  }
  return false;
}

}  // namespace

bool ListGlibcHeap(AddressRange heap, BlockSink& sink) {
  // A header and an arena may come first, whose sizes vary with the version.
  constexpr uint64_t kLongestPreamble = 2560;
  for (uintptr_t first =
           (heap.start + Chunk::kAlignment - 1) & ~(Chunk::kAlignment - 1);
       first < heap.start + kLongestPreamble &&
       first + sizeof(Chunk) <= heap.end;
       first += Chunk::kAlignment) {
    const Chunk& chunk = ChunkAt(first);
    if (chunk.previous_size == 0 &&
        (chunk.size_and_flags & Chunk::kPreviousInUse) != 0 &&
        chunk.IsPlausible() && WalkChunks({first, heap.end}, nullptr)) {
      sink.AddHeap(heap);
      return WalkChunks({first, heap.end}, &sink);
    }
  }
  return false;
}

AddressRange ListGlibcDirectBlock(uintptr_t start, BlockSink& sink) {
  const AddressRange mapping = {start,
                                start + ChunkAt(start).SizeOfOwnMapping()};
  sink.AddHeap(mapping);
  sink.AddBlock({start + kBlockAt, mapping.end});
  return mapping;
}

void ListGlibcCache(uintptr_t block, bool (*take)(uintptr_t, void*),
                    void* argument) {
  // It ends in the heads of its lists: from glibc 2.26, 2.30 and 2.42.
  const uint64_t size = ChunkAt(block - kBlockAt).size();
  const size_t lists = size == 0x250 || size == 0x290 ? 64
                       : size == 0x300                ? 76
                                                      : 0;
  if (lists == 0 || !take(block, argument)) return;
  const bool is_scrambled = FastLinksAreScrambled();
  for (uintptr_t cached : std::span(
           reinterpret_cast<const uintptr_t*>(block + size - kBlockAt) - lists,
           lists)) {
    while (take(cached, argument)) {
      const uintptr_t link = ChunkAt(cached - kBlockAt).forward;
      cached = is_scrambled ? Unscramble(cached - kBlockAt, link) : link;
    }
  }
}

}  // namespace heldmem
