#include "allocator/backend/glibc_arenas.h"

#include <errno.h>
#include <linux/futex.h>

#include <atomic>
#include <optional>

#include "base/hash_index.h"
#include "base/kernel_copy.h"
#include "platform/cpu.h"
#include "platform/libc.h"
#include "platform/loader/elf_image.h"
#include "platform/loader/launch.h"
#include "platform/page.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

struct Chunk {
  static constexpr uint64_t kOwnMapping = 2;
  static constexpr uint64_t kSecondaryArena = 4;

  uint64_t previous_size;
  uint64_t size_and_flags;
  Chunk* forward;
  Chunk* back;

  uintptr_t address() const { return reinterpret_cast<uintptr_t>(this); }
  AddressRange range() const {
    return {address(), address() + (size_and_flags & ~uint64_t{7})};
  }
};

// The start of each heap of a secondary arena.
struct HeapHeader {
  static constexpr uintptr_t kAlignment = uintptr_t{64} << 20;

  uintptr_t arena;
  const HeapHeader* previous;
  uint64_t size;

  static const HeapHeader* Around(uintptr_t address) {
    return reinterpret_cast<const HeapHeader*>(address & ~(kAlignment - 1));
  }
  uintptr_t address() const { return reinterpret_cast<uintptr_t>(this); }
  bool IsPlausible() const {
    return size != 0 && size <= kAlignment && size % PageSize() == 0;
  }
};

constexpr int kBins = 127;
constexpr int kFastBins = 10;
constexpr int kMostArenas = 1 << 16;

// The part of an arena that has never changed. Before it come a lock, flags
// and, up to glibc 2.42, the fast bins.
struct ArenaBody {
  Chunk* top;
  Chunk* last_remainder;
  Chunk* bins[kBins][2];
  uint32_t bin_map[4];
  uintptr_t next;
  uintptr_t next_free;
  // The thread count, from glibc 2.23, and then the bytes taken from the
  // system.
  uint64_t counts[2];

  // A bin's two pointers stand where a chunk's would.
  const Chunk* Head(int bin) const {
    return reinterpret_cast<const Chunk*>(&bins[bin][0] - 2);
  }
  bool counts_threads() const {
    return counts[0] == 0 || counts[0] % PageSize() != 0;
  }
  uint64_t system_bytes() const { return counts[counts_threads() ? 1 : 0]; }
};

struct Layout {
  uintptr_t main_arena;
  size_t body_offset;
  AddressRange data;  // libc's writable segment.

  const ArenaBody& BodyOf(uintptr_t arena) const {
    return *reinterpret_cast<const ArenaBody*>(arena + body_offset);
  }
};

bool RingCloses(const Layout& layout) {
  uintptr_t arena = layout.main_arena;
  for (int i = 0;
       i < kMostArenas && ProbeAndRead(&layout.BodyOf(arena).next, &arena);
       ++i) {
    if (arena == layout.main_arena) return true;
    HeapHeader header;
    if (!ProbeAndRead(HeapHeader::Around(arena), &header) ||
        header.arena != arena) {
      break;
    }
  }
  return false;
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

// glibc's low-level lock: 0 is free, 1 held, 2 held with waiters.
class ArenaLock {
 public:
  explicit ArenaLock(uintptr_t arena)
      : word_(*reinterpret_cast<std::atomic<int>*>(arena)) {
    int free = 0;
    held_ = word_.compare_exchange_strong(free, 1);
    // The holder may be suspended until the thread that we are borrowing goes
    // on.
    const timespec patience = {1, 0};
    while (!held_) {
      held_ = word_.exchange(2) == 0;
      if (!held_ && Syscall(SYS_futex, &word_, FUTEX_WAIT_PRIVATE, 2,
                            &patience) == -ETIMEDOUT) {
        return;
      }
    }
  }
  ~ArenaLock() {
    if (held_ && word_.exchange(0) > 1) {
      Syscall(SYS_futex, &word_, FUTEX_WAKE_PRIVATE, 1);
    }
  }
  ArenaLock(const ArenaLock&) = delete;
  ArenaLock& operator=(const ArenaLock&) = delete;

  explicit operator bool() const { return held_; }

 private:
  std::atomic<int>& word_;
  bool held_;
};

// Reads one arena, under its lock. It follows a pointer only into the arena's
// own heaps, so a corrupt heap makes it fail and not crash.
class ArenaReader {
 public:
  ArenaReader(const Layout& layout, uintptr_t arena,
              AllocatorStatistics& statistics)
      : layout_(layout),
        arena_(arena),
        body_(layout.BodyOf(arena)),
        statistics_(statistics),
        first_heap_(statistics.heaps.size()),
        likely_heap_(first_heap_) {}

  bool Read() {
    figures_.id = statistics_.arenas.size();
    if (body_.counts_threads()) figures_.threads = body_.counts[0];
    if (body_.system_bytes() != 0 &&
        !(ListHeaps() && Count(body_.top) && ReadBins() && ReadFastBins())) {
      return false;
    }
    figures_.in_use = body_.system_bytes() - figures_.free;
    return statistics_.arenas.Append(figures_);
  }

 private:
  bool ListHeaps() {
    if (arena_ == layout_.main_arena) {
      // Where brk has failed, the arena is in pieces that nothing lists.
      constexpr int kNotContiguous = 2;
      const uintptr_t end = body_.top->range().end;
      return (reinterpret_cast<const int*>(arena_)[1] & kNotContiguous) == 0 &&
             statistics_.heaps.Append(
                 {{PageStart(end - body_.system_bytes()), RoundUpToPage(end)},
                  figures_.id,
                  false});
    }
    HeapHeader header;
    for (const HeapHeader* heap = HeapHeader::Around(body_.top->address());
         heap != nullptr; heap = header.previous) {
      if (!ProbeAndRead(heap, &header) || header.arena != arena_ ||
          !header.IsPlausible() ||
          !statistics_.heaps.Append(
              {{heap->address(), heap->address() + header.size},
               figures_.id,
               statistics_.heaps.size() == first_heap_})) {
        return false;
      }
    }
    return true;
  }

  const Heap* HeapOf(uintptr_t address) {
    const uint32_t count = statistics_.heaps.size() - first_heap_;
    for (uint32_t i = 0; i < count; ++i) {
      const Heap& heap = statistics_.heaps[likely_heap_];
      if (heap.range.Contains(address)) return &heap;
      if (++likely_heap_ == statistics_.heaps.size()) {
        likely_heap_ = first_heap_;
      }
    }
    return nullptr;
  }

  bool Count(const Chunk* chunk) {
    const Heap* heap = HeapOf(chunk->address());
    if (heap == nullptr || chunk->address() + sizeof(Chunk) > heap->range.end) {
      return false;
    }
    const AddressRange range = chunk->range();
    if (range.empty() || range.end > heap->range.end) return false;
    figures_.AddFree(range.size(), range.size());
    // Passing the arena's size means a cycle.
    return figures_.free <= body_.system_bytes() && statistics_.MarkFree(range);
  }

  bool ReadBins() {
    for (int bin = 0; bin < kBins; ++bin) {
      for (const Chunk* chunk = body_.bins[bin][0]; chunk != body_.Head(bin);
           chunk = chunk->forward) {
        if (!Count(chunk)) return false;
      }
    }
    return true;
  }

  bool ReadFastBins() {
    if (layout_.body_offset < kFastBins * sizeof(Chunk*)) return true;
    std::string_view version = LibcVersion();
    TakeField(version, ".");
    const bool scrambled = LeadingNumber(version) >= 32;
    for (const Chunk* chunk : std::span(&body_.top - kFastBins, kFastBins)) {
      while (chunk != nullptr) {
        if (!Count(chunk)) return false;
        const uintptr_t key =
            scrambled ? reinterpret_cast<uintptr_t>(&chunk->forward) >> 12 : 0;
        chunk = reinterpret_cast<const Chunk*>(
            reinterpret_cast<uintptr_t>(chunk->forward) ^ key);
      }
    }
    return true;
  }

  const Layout& layout_;
  uintptr_t arena_;
  const ArenaBody& body_;
  AllocatorStatistics& statistics_;
  uint32_t first_heap_;
  uint32_t likely_heap_;
  ArenaFigures figures_;
};

// The parameters start with five words, the fourth of them 8 unless it was
// tuned. The start of the main heap follows a little later.
void ReadParameters(const Layout& layout, AllocatorStatistics& statistics) {
  constexpr uint64_t kArenaTest = 8;
  const std::span words(reinterpret_cast<const uint64_t*>(layout.data.start),
                        layout.data.size() / 8);
  if (layout.BodyOf(layout.main_arena).system_bytes() == 0) return;
  const uintptr_t heap_start = statistics.heaps[0].range.start;
  for (size_t i = 0; i + 16 < words.size(); ++i) {
    if (words[i + 3] != kArenaTest || words[i + 2] > HeapHeader::kAlignment ||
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

// Heaps have another size when they are made of huge pages.
bool HasHeapHeader(const HeapHeader* heap) {
  // Each once had a header. While a block lives in it, it has one still.
  static constinit std::atomic<const HeapHeader*> verified[64] = {};
  std::atomic<const HeapHeader*>& slot =
      verified[SpreadBits(heap->address()) >> 58];
  if (slot.load(std::memory_order_relaxed) == heap) return true;
  HeapHeader header;
  if (!ProbeAndRead(heap, &header) || !header.IsPlausible()) return false;
  slot.store(heap, std::memory_order_relaxed);
  return true;
}

}  // namespace

void ReadGlibcArenas(const link_map& libc, AllocatorStatistics& statistics) {
  const std::optional<Layout> layout = FindLayout(libc);
  if (!layout) return;
  uintptr_t arena = layout->main_arena;
  do {
    const ArenaLock lock(arena);
    if (!lock || !ArenaReader(*layout, arena, statistics).Read()) return;
    arena = layout->BodyOf(arena).next;
  } while (arena != layout->main_arena);
  statistics.has_arenas = true;
  ReadParameters(*layout, statistics);
}

AddressRange FindGlibcHeap(AddressRange range) {
  const AddressRange main =
      range.Within({ThisLaunch().first_break, RoundUpToPage(ProgramBreak())});
  if (!main.empty()) return main;
  for (uintptr_t start = HeapHeader::Around(range.start)->address();
       start < range.end; start += HeapHeader::kAlignment) {
    HeapHeader header;
    // An arena lies just after the header of its first heap.
    if (CopyThroughKernel(start, &header, sizeof header) &&
        header.IsPlausible() && header.arena != 0 &&
        header.arena % HeapHeader::kAlignment - 32 <= 32 &&
        start + header.size > range.start) {
      return range.Within({start, start + header.size});
    }
  }
  return {};
}

BlockHeap LocateGlibcBlock(const void* block) {
  const auto address = reinterpret_cast<uintptr_t>(block);
  const uint64_t flags = static_cast<const uint64_t*>(block)[-1];
  if ((flags & Chunk::kOwnMapping) != 0) return {.is_own_mapping = true};
  if ((flags & Chunk::kSecondaryArena) == 0) {
    const uintptr_t end = ProgramBreak();
    return {{ThisLaunch().first_break, end}, address < end ? UINTPTR_MAX : 0};
  }
  const HeapHeader* heap = HeapHeader::Around(address);
  if (!HasHeapHeader(heap)) return {};
  return {{heap->address(), heap->address() + heap->size},
          heap->address() + HeapHeader::kAlignment};
}

}  // namespace heldmem
