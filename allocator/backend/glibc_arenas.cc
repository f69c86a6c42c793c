#include "allocator/backend/glibc_arenas.h"

#include <atomic>
#include <functional>
#include <optional>

#include "allocator/backend/glibc_chunk.h"
#include "allocator/backend/glibc_free_list.h"
#include "base/hash_index.h"
#include "base/kernel_copy.h"
#include "platform/cpu.h"
#include "platform/libc.h"
#include "platform/loader/elf_image.h"
#include "platform/loader/launch.h"
#include "platform/page.h"

namespace heldmem {
namespace {

// One lies just after the header of its first heap.
bool MayBeSecondaryArena(uintptr_t address) {
  return address > kSmallestGlibcHeap &&
         address % kSmallestGlibcHeap - 32 <= 32;
}

// The start of each heap of a secondary arena.
struct HeapHeader {
  uintptr_t arena;
  const HeapHeader* previous;
  uint64_t size;

  static const HeapHeader* Below(uintptr_t address, uintptr_t alignment) {
    return reinterpret_cast<const HeapHeader*>(address & ~(alignment - 1));
  }
  // Zeros if the heap has gone.
  HeapHeader Copy() const { return ReadOrZeros<HeapHeader>(address()); }
  uintptr_t address() const { return reinterpret_cast<uintptr_t>(this); }
  bool IsPlausible() const {
    return size != 0 && size <= kLargestGlibcHeap && size % PageSize() == 0 &&
           MayBeSecondaryArena(arena);
  }
};

// The header of the heap that holds `address`, or null. `read` copies one. The
// nearer place comes first, since it is in the same heap whatever its size.
template <typename Read>
const HeapHeader* HeapAround(uintptr_t address, Read read) {
  for (const uintptr_t alignment : {kSmallestGlibcHeap, kLargestGlibcHeap}) {
    const HeapHeader* heap = HeapHeader::Below(address, alignment);
    const HeapHeader header = read(heap);
    if (header.IsPlausible() && address - heap->address() < header.size) {
      return heap;
    }
  }
  return nullptr;
}

constexpr int kBins = 127;
constexpr int kFastBins = 10;
constexpr int kMostArenas = 1 << 16;

// Arenas are never unmapped, but the program is writing to them.
uint64_t Peek(const uint64_t& word) {
  return __atomic_load_n(&word, __ATOMIC_RELAXED);
}

// The part of an arena that has never changed. Before it come a lock, flags
// and, up to glibc 2.42, the fast bins.
struct ArenaBody {
  uintptr_t top;
  uintptr_t last_remainder;
  uintptr_t bins[kBins][2];
  uint32_t bin_map[4];
  uintptr_t next;
  uintptr_t next_free;
  // The thread count, from glibc 2.23, and then the bytes taken from the
  // system.
  uint64_t counts[2];

  // A bin's two pointers stand where a chunk's would.
  uintptr_t Head(int bin) const {
    return reinterpret_cast<uintptr_t>(&bins[bin][0]) -
           offsetof(Chunk, forward);
  }
  std::optional<uint32_t> threads() const {
    const uint64_t count = Peek(counts[0]);
    if (count != 0 && count % PageSize() == 0) return std::nullopt;
    return count;
  }
  uint64_t system_bytes() const { return Peek(counts[threads() ? 1 : 0]); }
};

struct Layout {
  uintptr_t main_arena;
  size_t body_offset;
  AddressRange data;  // libc's writable segment.

  const ArenaBody& BodyOf(uintptr_t arena) const {
    return *reinterpret_cast<const ArenaBody*>(arena + body_offset);
  }
};

// A wrong guess leads anywhere, as to a thread's stack that is being unmapped.
bool RingCloses(const Layout& layout) {
  uintptr_t arena = Peek(layout.BodyOf(layout.main_arena).next);
  for (int i = 0; i < kMostArenas && arena != layout.main_arena; ++i) {
    if (!MayBeSecondaryArena(arena) ||
        HeapHeader::Below(arena, kSmallestGlibcHeap)->Copy().arena != arena) {
      return false;
    }
    arena = ReadOrZeros<uintptr_t>(arena + layout.body_offset +
                                   offsetof(ArenaBody, next));
  }
  return arena == layout.main_arena;
}

// The last bin is never used, so it points to itself. Nothing is found before
// the first allocation.
std::optional<Layout> FindLayout(const link_map& libc) {
  const std::optional<ElfLayout> elf = ReadLoadedLayout(libc);
  if (!elf) return std::nullopt;
  for (const ElfLayout::Segment& segment : elf->segments) {
    if ((segment.flags & PF_W) == 0) continue;
    const AddressRange data = {
        (libc.l_addr + segment.range.start + 7) & ~uintptr_t{7},
        libc.l_addr + segment.range.end};
    for (uintptr_t at = data.start + 96; at + sizeof(ArenaBody) <= data.end;
         at += 8) {
      const auto& body = *reinterpret_cast<const ArenaBody*>(at);
      if (body.bins[kBins - 1][0] != body.Head(kBins - 1)) continue;
      for (const size_t offset : {96, 88, 8}) {
        const Layout layout = {at - offset, offset, data};
        if (RingCloses(layout)) return layout;
      }
    }
  }
  return std::nullopt;
}

// Reads one arena while the program goes on using it.
class ArenaReader final : FreeListWalker::Owner {
 public:
  ArenaReader(const Layout& layout, uintptr_t arena, WorkBudget& budget,
              AllocatorStatistics& statistics)
      : layout_(layout),
        arena_(arena),
        body_(layout.BodyOf(arena)),
        budget_(budget),
        statistics_(statistics),
        walker_(*this, budget) {}

  // False if not even its heaps are known.
  bool Read() {
    if (!statistics_.arenas.Append({})) return false;
    const uint32_t id = statistics_.arenas.size() - 1;
    figures_ = &statistics_.arenas[id];
    figures_->id = id;
    figures_->threads = body_.threads();
    figures_->first_heap = figures_->heaps_end = statistics_.heaps.size();
    if (body_.system_bytes() == 0) return true;
    for (int attempt = 1; !ListHeaps(); ++attempt) {
      if (attempt == kAttempts) return false;
    }
    figures_->is_estimate = !ReadUntilSettled();
    return !statistics_.free_map.out_of_memory();
  }

 private:
  static constexpr int kAttempts = 4;

  bool is_main() const { return arena_ == layout_.main_arena; }

  // Chunks can move in bulk from a list that is yet to be read to one that has
  // been. So an arena that is in use is read until two readings agree.
  bool ReadUntilSettled() {
    std::optional<uint64_t> last;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      statistics_.ForgetFreeChunks(*figures_);
      const uint64_t before = Fingerprint();
      const uint64_t setbacks = walker_.setbacks();
      const bool whole = ReadLists();
      if (budget_.spent()) return whole;
      if (!whole) continue;
      if (walker_.setbacks() == setbacks && Fingerprint() == before) {
        return true;
      }
      figures_->was_busy = true;
      CatchLargeChunks();
      const uint64_t free = figures_->free;
      const uint64_t slack = (free + figures_->in_use) / 32 + (256 << 10);
      if (last && std::max(*last, free) - std::min(*last, free) < slack) {
        return true;
      }
      last = free;
    }
    return false;
  }

  uint64_t Fingerprint() const {
    uint64_t hash = Peek(body_.top);
    for (const auto& links : body_.bins) {
      hash = SpreadBits(hash + Peek(links[0]));
    }
    return hash;
  }

  bool ListHeaps() { return is_main() ? ListMainHeap() : ListSecondaryHeaps(); }

  bool AddHeap(AddressRange range, uintptr_t top) {
    const bool has_top = range.Contains(top);
    if (!statistics_.heaps.Append(
            {range, has_top ? top : range.end, has_top && !is_main()})) {
      return false;
    }
    likely_heap_ = figures_->heaps_end++;
    return true;
  }

  bool ListMainHeap() {
    const uint64_t size = body_.system_bytes();
    const uintptr_t top = Peek(body_.top);
    uintptr_t end = top + ChunkReader::ReadFresh(top).size();
    if (end == top) return false;
    // Where brk has failed or is not used, nothing lists the arena's pieces.
    constexpr int kNotContiguous = 2;
    if ((reinterpret_cast<const int*>(arena_)[1] & kNotContiguous) != 0) {
      if (end % PageSize() == 0) statistics_.scattered_top_end = end;
      return false;
    }
    // The header of a top that is moving cannot be caught. The break is as
    // good, unless the program has moved that itself.
    if (Peek(body_.top) != top || end % PageSize() != 0 ||
        end > RoundUpToPage(ThisLibc().program_break())) {
      end = ThisLibc().program_break();
    }
    return body_.system_bytes() == size && top < end && size < end &&
           AddHeap({PageStart(end - size), RoundUpToPage(end)}, top);
  }

  bool ListSecondaryHeaps() {
    figures_->first_heap = figures_->heaps_end;
    const uintptr_t top = Peek(body_.top);
    const uint64_t most = body_.system_bytes() / PageSize();
    const HeapHeader* heap = HeapAround(top, std::mem_fn(&HeapHeader::Copy));
    if (heap == nullptr) return false;
    while (heap != nullptr) {
      const HeapHeader header = heap->Copy();
      if (header.arena != arena_ || !header.IsPlausible() ||
          figures_->heaps_end - figures_->first_heap > most ||
          !AddHeap({heap->address(), heap->address() + header.size}, top)) {
        return false;
      }
      heap = header.previous;
    }
    return true;
  }

  // Also in what a heap has grown by since it was listed.
  bool MayHold(uintptr_t chunk) override {
    for (uint32_t i = figures_->first_heap; i < figures_->heaps_end; ++i) {
      const AddressRange heap = statistics_.heaps[likely_heap_].range;
      if (heap.Contains(chunk) ||
          (chunk >= heap.start &&
           chunk < (is_main() ? ThisLibc().program_break()
                              : heap.start + kLargestGlibcHeap))) {
        return true;
      }
      if (++likely_heap_ == figures_->heaps_end) {
        likely_heap_ = figures_->first_heap;
      }
    }
    return false;
  }

  bool Count(AddressRange chunk) override {
    // A heap holds no more chunks than this, so the list has a cycle.
    if (chunks_left_ == 0) return false;
    --chunks_left_;
    if (chunk.size() >= least_size_ && MayHold(chunk.start)) {
      statistics_.AddFreeChunk(
          *figures_, chunk.Within(statistics_.heaps[likely_heap_].range));
    }
    return true;
  }

  FreeList Bin(int bin) const {
    return {.first = &body_.bins[bin][0], .head = body_.Head(bin)};
  }

  // The largest chunks come first, in case the time runs out.
  bool ReadLists() {
    chunks_left_ = figures_->in_use / Chunk::kSmallest;
    least_size_ = 0;
    bool whole = true;
    for (int bin = kBins - 1; bin >= 0; --bin) {
      whole &= IsEmpty(Bin(bin)) || walker_.Walk(Bin(bin));
    }
    if (layout_.body_offset < kFastBins * sizeof(uintptr_t)) return whole;
    const auto* fast_bins = reinterpret_cast<const uintptr_t*>(
        arena_ + layout_.body_offset - kFastBins * sizeof(uintptr_t));
    for (int bin = 0; bin < kFastBins; ++bin) {
      const FreeList list = {
          .first = &fast_bins[bin],
          .fast_size = Chunk::kSmallest + bin * Chunk::kAlignment};
      if (IsEmpty(list)) continue;
      figures_->largest_fast_chunk = list.fast_size;
      whole &= walker_.Walk(list);
    }
    return whole;
  }

  static bool IsEmpty(const FreeList& list) {
    return Peek(*list.first) == list.head;
  }

  // A large chunk that is being cut up goes to and fro between the unsorted bin
  // and its own, and may have been in neither when they were read.
  void CatchLargeChunks() {
    constexpr int kRounds = 8, kFirstLargeBin = 120;  // From 64 KiB.
    constexpr uint64_t kChunksPerRound = 64;
    least_size_ = 16 * PageSize();
    for (int round = 0; round < kRounds; ++round) {
      for (int bin = kFirstLargeBin; bin <= kBins; ++bin) {
        chunks_left_ = kChunksPerRound;
        walker_.Walk(Bin(bin % kBins));
      }
    }
  }

  const Layout& layout_;
  uintptr_t arena_;
  const ArenaBody& body_;
  WorkBudget& budget_;
  AllocatorStatistics& statistics_;
  ArenaFigures* figures_ = nullptr;
  uint32_t likely_heap_ = 0;
  uint64_t chunks_left_ = 0;
  uint64_t least_size_ = 0;
  FreeListWalker walker_;
};

// The parameters start with five words, the fourth of them 8 unless it was
// tuned. The start of the main heap follows a little later.
void ReadParameters(const Layout& layout, AllocatorStatistics& statistics) {
  constexpr uint64_t kArenaTest = 8;
  const std::span words(reinterpret_cast<const uint64_t*>(layout.data.start),
                        layout.data.size() / 8);
  if (statistics.arenas[0].heaps_end == 0) return;
  const uintptr_t heap_start = statistics.heaps[0].range.start;
  for (size_t i = 0; i + 16 < words.size(); ++i) {
    if (words[i + 3] != kArenaTest || words[i + 2] > kLargestGlibcHeap ||
        std::ranges::none_of(words.subspan(i + 9, 6), [&](uint64_t word) {
          return PageStart(word) == heap_start;
        })) {
      continue;
    }
    statistics.AddSetting("arena_max", static_cast<int64_t>(words[i + 4]));
    statistics.AddSetting("mmap_threshold", static_cast<int64_t>(words[i + 2]));
    statistics.AddSetting("trim_threshold", static_cast<int64_t>(words[i]));
    statistics.AddSetting("top_pad", static_cast<int64_t>(words[i + 1]));
    return;
  }
}

// For a live block of a secondary arena. Null if it cannot be found.
const HeapHeader* HeapOfBlock(uintptr_t address) {
  // Each is a heap's address, plus the number of a cell that it once covered.
  // While a block lives in that cell, the heap is there still.
  static constinit std::atomic<uintptr_t> known[256] = {};
  const uintptr_t cell = address / kSmallestGlibcHeap;
  std::atomic<uintptr_t>& slot = known[SpreadBits(cell) >> 56];
  const uintptr_t entry = slot.load(std::memory_order_relaxed);
  if (entry / kSmallestGlibcHeap + entry % kSmallestGlibcHeap == cell) {
    return HeapHeader::Below(entry, kSmallestGlibcHeap);
  }
  const HeapHeader* heap = HeapAround(address, [](const HeapHeader* place) {
    HeapHeader header = {};
    ProbeAndRead(place, &header);
    return header;
  });
  if (heap != nullptr) {
    slot.store(heap->address() + cell - heap->address() / kSmallestGlibcHeap,
               std::memory_order_relaxed);
  }
  return heap;
}

}  // namespace

void ReadGlibcArenas(const link_map& libc, WorkBudget& budget,
                     AllocatorStatistics& statistics) {
  const std::optional<Layout> layout = FindLayout(libc);
  if (!layout) return;
  uintptr_t arena = layout->main_arena;
  do {
    if (MustStop() || !ArenaReader(*layout, arena, budget, statistics).Read()) {
      return;
    }
    arena = Peek(layout->BodyOf(arena).next);
  } while (arena != layout->main_arena);
  statistics.has_arenas = true;
  ReadParameters(*layout, statistics);
}

AddressRange GlibcMainArena(const link_map& libc) {
  const std::optional<Layout> layout = FindLayout(libc);
  if (!layout) return {};
  return {layout->main_arena,
          layout->main_arena + layout->body_offset + sizeof(ArenaBody)};
}

AddressRange GlibcMainHeap() {
  return {ThisLaunch().first_break, RoundUpToPage(ThisLibc().program_break())};
}

AddressRange GlibcHeapAt(uintptr_t start) {
  const HeapHeader header =
      HeapHeader::Below(start, kSmallestGlibcHeap)->Copy();
  return header.IsPlausible() ? AddressRange{start, start + header.size}
                              : AddressRange{};
}

BlockHeap LocateGlibcBlock(const void* block) {
  const auto address = reinterpret_cast<uintptr_t>(block);
  const uint64_t flags = static_cast<const uint64_t*>(block)[-1];
  if ((flags & Chunk::kOwnMapping) != 0) return {.is_own_mapping = true};
  if ((flags & Chunk::kSecondaryArena) == 0) {
    const uintptr_t end = ThisLibc().program_break();
    return {{ThisLaunch().first_break, end}, address < end ? UINTPTR_MAX : 0};
  }
  const HeapHeader* heap = HeapOfBlock(address);
  if (heap == nullptr) return {};
  const uintptr_t start = heap->address();
  const bool is_small = start % kLargestGlibcHeap != 0;
  return {{start, start + heap->size},
          start + (is_small ? kSmallestGlibcHeap : kLargestGlibcHeap)};
}

}  // namespace heldmem
