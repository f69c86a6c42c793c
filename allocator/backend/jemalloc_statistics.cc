#include "allocator/backend/jemalloc_statistics.h"

#include <sys/types.h>

#include <algorithm>
#include <bit>

#include "allocator/backend/adapters.h"
#include "allocator/profile/tracking.h"
#include "base/kernel_copy.h"
#include "platform/cpu.h"

namespace heldmem {
namespace {

int (*mallctl)(const char* name, void* out, size_t* out_size, void* in,
               size_t in_size);
int (*mallctlnametomib)(const char* name, size_t* mib, size_t* length);
int (*mallctlbymib)(const size_t* mib, size_t length, void* out,
                    size_t* out_size, void* in, size_t in_size);

template <typename T>
std::optional<T> Read(const char* name) {
  T value{};
  size_t size = sizeof value;
  if (mallctl(name, static_cast<void*>(&value), &size, nullptr, 0) != 0) {
    return std::nullopt;
  }
  return value;
}

// A name such as "stats.arenas.0.bins.0.curregs", looked up once, whose zeros
// stand for indexes.
template <typename T = size_t>
class Indexed {
 public:
  explicit Indexed(const char* name)
      : known_(mallctlnametomib(name, mib_, &length_) == 0) {}

  std::optional<T> Find(size_t first, size_t second = 0) {
    mib_[2] = first;
    if (length_ == 6) mib_[4] = second;
    T value{};
    size_t size = sizeof value;
    if (!known_ ||
        mallctlbymib(mib_, length_, &value, &size, nullptr, 0) != 0) {
      return std::nullopt;
    }
    return value;
  }
  T operator()(size_t first, size_t second = 0) {
    return Find(first, second).value_or(0);
  }

 private:
  size_t mib_[8] = {};
  size_t length_ = std::size(mib_);
  bool known_;
};

void ReadArenas(WorkBudget& budget, AllocatorStatistics& statistics) {
  Indexed<unsigned> threads("stats.arenas.0.nthreads");
  Indexed small("stats.arenas.0.small.allocated"),
      large("stats.arenas.0.large.allocated");
  Indexed resident("stats.arenas.0.resident");
  Indexed dirty("stats.arenas.0.pdirty"), muzzy("stats.arenas.0.pmuzzy");
  Indexed slabs("stats.arenas.0.bins.0.curslabs"),
      regions("stats.arenas.0.bins.0.curregs");
  Indexed region_size("arenas.bin.0.size");
  Indexed<uint32_t> regions_per_slab("arenas.bin.0.nregs");
  Indexed dirty_bytes("stats.arenas.0.extents.0.dirty_bytes"),
      dirty_count("stats.arenas.0.extents.0.ndirty");
  Indexed muzzy_bytes("stats.arenas.0.extents.0.muzzy_bytes"),
      muzzy_count("stats.arenas.0.extents.0.nmuzzy");

  const unsigned bins = Read<unsigned>("arenas.nbins").value_or(0);
  const size_t page = Read<size_t>("arenas.page").value_or(PageSize());
  uint64_t purgeable = 0;
  for (unsigned id = 0, end = Read<unsigned>("arenas.narenas").value_or(0);
       id < end; ++id) {
    if (!small.Find(id)) continue;  // Never used.
    ArenaFigures arena;
    arena.id = id;
    arena.in_use = small(id) + large(id);
    arena.resident = resident.Find(id);
    arena.threads = threads.Find(id);
    for (unsigned bin = 0; bin < bins; ++bin) {
      if (!budget.Allows()) return;
      const size_t room = slabs(id, bin) * regions_per_slab(bin);
      arena.AddFree(
          region_size(bin),
          (room - std::min(room, regions(id, bin))) * region_size(bin));
    }
    const uint64_t idle = (dirty(id) + muzzy(id)) * page;
    uint64_t unlisted = idle;
    for (size_t size_class = 0;
         unlisted > 0 && dirty_bytes.Find(id, size_class); ++size_class) {
      const uint64_t bytes = std::min(
          unlisted, dirty_bytes(id, size_class) + muzzy_bytes(id, size_class));
      if (bytes == 0) continue;
      arena.AddFree(
          bytes / std::max<size_t>(1, dirty_count(id, size_class) +
                                          muzzy_count(id, size_class)),
          bytes);
      unlisted -= bytes;
    }
    arena.AddFree(page, unlisted);
    purgeable += idle;
    if (!statistics.arenas.Append(arena)) return;
  }
  statistics.has_arenas = statistics.arenas.size() > 0;
  if (statistics.has_arenas) statistics.purgeable = purgeable;
}

// A block may have been freed since it was listed. jemalloc then answers for
// whatever is at its address.
void ReadSlabs(std::span<LiveSample> samples, WorkBudget& budget) {
  constexpr uint64_t kSmallestLargeSize = 16 << 10;
  size_t query[3];
  size_t length = std::size(query);
  if (mallctlnametomib("experimental.utilization.batch_query", query,
                       &length) != 0) {
    return;
  }
  for (LiveSample& sample : samples) {
    if (!budget.Allows()) return;
    struct {
      size_t free, regions, size;
    } slab = {};
    size_t size = sizeof slab;
    if (sample.size < kSmallestLargeSize &&
        mallctlbymib(query, length, &slab, &size, &sample.address,
                     sizeof sample.address) == 0 &&
        slab.regions > std::max<size_t>(slab.free, 1)) {
      sample.slab_waste = static_cast<float>(slab.free) /
                          static_cast<float>(slab.regions - slab.free);
    }
  }
}

void ReadJemalloc(std::span<LiveSample> samples, WorkBudget& budget,
                  AllocatorStatistics& statistics) {
  uint64_t epoch = 1;
  mallctl("epoch", nullptr, nullptr, &epoch, sizeof epoch);
  std::string_view version = Read<const char*>("version").value_or("");
  statistics.version.Append(TakeField(version, "-"));
  const auto add = [&](std::string_view name, auto value) {
    if (value) statistics.AddSetting(name, *value);
  };
  add("narenas", Read<unsigned>("opt.narenas"));
  add("dirty_decay_ms", Read<ssize_t>("arenas.dirty_decay_ms"));
  add("muzzy_decay_ms", Read<ssize_t>("arenas.muzzy_decay_ms"));
  ReadArenas(budget, statistics);
  // Reading "background_thread" itself calls dlsym, which a handler must not.
  const std::optional<size_t> threads =
      Read<size_t>("stats.background_thread.num_threads");
  add("background_thread", threads ? std::optional(*threads > 0)
                                   : Read<bool>("opt.background_thread"));
  ReadSlabs(samples, budget);
}

// Refreshing the figures is one call, of some 70 microseconds for each arena,
// and the first mallctl of any kind does so too. So arenas are counted by their
// mappings: each begins with two of 2 MiB, and its later ones are larger.
bool HasTooManyArenas() {
  constexpr uint64_t kMostArenas = 260, kFirstMappingSize = 2 << 20;
  uint64_t mappings = 0;
  heap_profile.ForEachMapping([&](const DirectMapping& mapping) {
    mappings +=
        mapping.stack == kNoRecord && mapping.range.size() == kFirstMappingSize;
    return !MustStop();
  });
  return mappings > 2 * kMostArenas;
}

// Four size classes to each doubling. nallocx would say, but needs the caller's
// thread.
size_t RoundedSize(size_t size) {
  const size_t step =
      size <= 8 ? 8 : std::max<size_t>(16, std::bit_ceil(size) / 8);
  return (size + step - 1) / step * step;
}

// From 5.2.1, jemalloc says of the first and the last page of an extent, and of
// any page of a slab, what it belongs to.
class ExtentFinder {
 public:
  struct Extent {
    size_t free_regions = 0, regions = 0, size = 0;
    bool operator==(const Extent&) const = default;
  };

  explicit ExtentFinder(BlockSink& sink)
      : sink_(sink),
        works_(mallctlnametomib("experimental.utilization.batch_query", mib_,
                                &length_) == 0) {}

  bool works() const { return works_; }

  // It faults where it has only its own data within a gigabyte.
  Extent At(uintptr_t page) {
    constexpr int kLeafBits = 30;
    page_ = page;
    found_ = {};
    if (page >> kLeafBits != barren_ && !sink_.Try(Ask, this)) {
      barren_ = page >> kLeafBits;
    }
    return found_;
  }

 private:
  static void Ask(void* argument) {
    auto& self = *static_cast<ExtentFinder*>(argument);
    size_t size = sizeof self.found_;
    mallctlbymib(self.mib_, self.length_, &self.found_, &size, &self.page_,
                 sizeof self.page_);
  }

  BlockSink& sink_;
  size_t mib_[4] = {};
  size_t length_ = std::size(mib_);
  bool works_;
  uintptr_t page_ = 0, barren_ = UINTPTR_MAX;
  Extent found_;
};

// jemalloc keeps its own data in blocks that begin with their size, a link, and
// an extent that points into them. Returns the size of one at `start`, or 0.
uint64_t SizeOfBaseBlock(uintptr_t start) {
  constexpr uint64_t kAlignment = 2 << 20;
  struct {
    uint64_t size, next, bits, address;
  } header = {};
  return start % kAlignment == 0 &&
                 CopyThroughKernel(start, &header, sizeof header) &&
                 header.size % kAlignment == 0 && header.address > start &&
                 header.address - start <= header.size &&
                 header.size < uint64_t{1} << 32
             ? header.size
             : 0;
}

// Goes on from `at`, since an extent may reach from one range into the next.
void ListExtents(AddressRange range, ExtentFinder& finder, BlockSink& sink,
                 uintptr_t& at) {
  const size_t page = Read<size_t>("arenas.page").value_or(PageSize());
  for (at = std::max(at, range.start); at < range.end;) {
    const ExtentFinder::Extent extent = finder.At(at);
    if (extent.size == 0 || finder.At(at + extent.size - page) != extent) {
      const uint64_t own = SizeOfBaseBlock(at);
      sink.AddHeap(range.Within({at, at + own}));
      at += std::max(own, page);
      continue;
    }
    sink.AddHeap({at, at + extent.size});
    // That of a free extent is out of range.
    const bool is_used =
        extent.regions > 1 ||
        backend.usable_size(reinterpret_cast<void*>(at)) - 1 < extent.size;
    const size_t size = extent.size / extent.regions;
    for (size_t i = 0; i < extent.regions && is_used; ++i) {
      sink.AddBlock({at + i * size, at + (i + 1) * size});
    }
    at += extent.size;
  }
}

bool ListJemallocBlocks(BlockSink& sink) {
  ExtentFinder finder(sink);
  if (!finder.works()) return false;
  uintptr_t at = 0;
  heap_profile.ForEachMapping([&](const DirectMapping& mapping) {
    if (mapping.stack != kNoRecord) return true;
    ListExtents(mapping.range, finder, sink, at);
    sink.AddHeap(mapping.range);
    return true;
  });
  at = 0;
  for (const AddressRange range : sink.OlderMemory()) {
    ListExtents(range, finder, sink, at);
  }
  return true;
}

// 4096 means every arena.
void Trim() { mallctl("arena.4096.purge", nullptr, nullptr, nullptr, 0); }

}  // namespace

BackendControls JemallocControls(const LoadedObject& library) {
  Bind(library, "mallctl", mallctl);
  Bind(library, "mallctlnametomib", mallctlnametomib);
  Bind(library, "mallctlbymib", mallctlbymib);
  if (mallctlnametomib == nullptr || mallctlbymib == nullptr) return {};
  return {.statistics_need_libc_thread = true,
          .read_statistics = ReadJemalloc,
          .reading_is_slow = HasTooManyArenas,
          .trim = Trim,
          .rounded_size = RoundedSize,
          .list_blocks = ListJemallocBlocks};
}

}  // namespace heldmem
