#include "allocator/memory/cgroup.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/file.h"
#include "base/lines.h"
#include "schema/limit.h"

namespace heldmem {
namespace {

// Version 1 writes "no limit" as a number near 2^63.
constexpr uint64_t kNoLimit = uint64_t{1} << 62;

uint64_t Excess(uint64_t a, uint64_t b) { return a - std::min(a, b); }

std::optional<uint64_t> ReadNumber(std::string_view folder,
                                   std::string_view name) {
  char buffer[32];
  const std::string_view text = OpenIn(folder, name).ReadAt(0, buffer);
  if (text.empty() || text[0] < '0' || text[0] > '9') return std::nullopt;
  return LeadingNumber(text);
}

// The lines of memory.stat that matter. Those that share a member add up.
struct Statistics {
  using Figure = std::optional<uint64_t>;

  Statistics(std::string_view folder, uint32_t version);

  Figure anonymous, files, tmpfs, anonymous_lists, file_lists, swap, swap_cache;
  Figure kernel, kernel_parts, kernel_reclaimable, sockets, hugetlb;
  // These also know the limits of ancestors that we cannot see.
  Figure limit, limit_with_swap;
};

Statistics::Statistics(std::string_view folder, uint32_t version) {
  using Key = std::pair<std::string_view, Figure Statistics::*>;
  static constexpr Key kKeys1[] = {
      {"total_rss", &Statistics::anonymous},
      {"total_cache", &Statistics::files},
      {"total_shmem", &Statistics::tmpfs},
      {"total_active_anon", &Statistics::anonymous_lists},
      {"total_inactive_anon", &Statistics::anonymous_lists},
      {"total_active_file", &Statistics::file_lists},
      {"total_inactive_file", &Statistics::file_lists},
      {"total_swap", &Statistics::swap},
      {"total_swapcached", &Statistics::swap_cache},
      {"hierarchical_memory_limit", &Statistics::limit},
      {"hierarchical_memsw_limit", &Statistics::limit_with_swap}};
  static constexpr Key kKeys2[] = {
      {"anon", &Statistics::anonymous},
      {"file", &Statistics::files},
      {"shmem", &Statistics::tmpfs},
      {"active_anon", &Statistics::anonymous_lists},
      {"inactive_anon", &Statistics::anonymous_lists},
      {"active_file", &Statistics::file_lists},
      {"inactive_file", &Statistics::file_lists},
      {"swapcached", &Statistics::swap_cache},
      {"kernel", &Statistics::kernel},
      // Before Linux 5.18 there are only its parts.
      {"slab", &Statistics::kernel_parts},
      {"kernel_stack", &Statistics::kernel_parts},
      {"pagetables", &Statistics::kernel_parts},
      {"percpu", &Statistics::kernel_parts},
      {"slab_reclaimable", &Statistics::kernel_reclaimable},
      {"sock", &Statistics::sockets},
      {"hugetlb", &Statistics::hugetlb}};
  const std::span<const Key> keys =
      version == 1 ? std::span<const Key>(kKeys1) : kKeys2;
  ForEachLine(OpenIn(folder, "memory.stat"), [&](std::string_view line) {
    const std::string_view name = TakeField(line, " ");
    for (const auto& [key, figure] : keys) {
      if (name != key) continue;
      this->*figure = (this->*figure).value_or(0) + LeadingNumber(line);
    }
  });
}

// Returns the machine's free swap.
uint64_t ReadMachine(std::string_view machine, CgroupFigures& figures) {
  uint64_t free_swap = 0;
  ForEachLine(OpenIn(machine, "meminfo"), [&](std::string_view line) {
    const std::string_view key = TakeField(line, ":");
    const uint64_t bytes = LeadingNumber(SkipSpaces(line)) << 10;
    if (key == "SwapFree") free_swap = bytes;
    if (key == "SReclaimable" && figures.version == 1) {
      figures.machine_reclaimable = bytes;
    }
  });
  return free_swap;
}

void FillSharedParts(const Statistics& statistics, CgroupFigures& figures) {
  figures.has_parts = statistics.anonymous.has_value();
  figures.anonymous = statistics.anonymous.value_or(figures.usage);
  figures.tmpfs = statistics.tmpfs.value_or(0);
  figures.page_cache = Excess(statistics.files.value_or(0), figures.tmpfs);
  // A lazily freed page counts as anonymous, but moves to the lists of files.
  // Both lists must show it, since each has other small discrepancies.
  figures.lazy_free =
      std::min({figures.anonymous,
                Excess(statistics.file_lists.value_or(0), figures.page_cache),
                Excess(figures.anonymous + figures.tmpfs +
                           statistics.swap_cache.value_or(0),
                       statistics.anonymous_lists.value_or(0))});
}

// These two return how much more the cgroup's own settings let go to swap.
uint64_t FillVersion1(std::string_view folder, const Statistics& statistics,
                      CgroupFigures& figures) {
  figures.kernel = ReadNumber(folder, "memory.kmem.usage_in_bytes");
  figures.sockets =
      ReadNumber(folder, "memory.kmem.tcp.usage_in_bytes").value_or(0);
  figures.swap = statistics.swap.value_or(0);
  // One limit is on memory and swap together, so swap can take memory's share.
  const uint64_t not_in_swap =
      Excess(statistics.limit_with_swap.value_or(UINT64_MAX), figures.swap);
  const uint64_t limit =
      std::min({figures.limit.value_or(kNoLimit),
                statistics.limit.value_or(kNoLimit), not_in_swap});
  if (limit < kNoLimit) figures.limit = limit;
  return not_in_swap - limit;
}

uint64_t FillVersion2(std::string_view folder, const Statistics& statistics,
                      const CgroupFolder& own, CgroupFigures& figures) {
  figures.kernel =
      statistics.kernel ? statistics.kernel : statistics.kernel_parts;
  figures.kernel_reclaimable = statistics.kernel_reclaimable;
  figures.sockets = statistics.sockets.value_or(0);
  figures.hugetlb = statistics.hugetlb.value_or(0);
  if (!statistics.hugetlb && own.charges_hugetlb()) {
    // Linux 6.7 to 6.12 charge them and do not list them.
    const uint64_t listed = figures.anonymous + statistics.files.value_or(0) +
                            figures.kernel.value_or(0) + figures.sockets +
                            statistics.swap_cache.value_or(0);
    const uint64_t rest = Excess(figures.usage, listed);
    // Less may be charges that were made in advance, or figures that lag.
    constexpr uint64_t kHugePage = 2 << 20;
    if (rest > figures.usage / 16) figures.hugetlb = rest - rest % kHugePage;
  }

  // A page that came back keeps its place in swap, and must not count twice.
  const uint64_t on_their_way_out =
      Excess(statistics.anonymous_lists.value_or(0),
             figures.anonymous + figures.tmpfs);
  const uint64_t came_back =
      Excess(statistics.swap_cache.value_or(0), on_their_way_out);
  figures.swap =
      Excess(ReadNumber(folder, "memory.swap.current").value_or(0), came_back);
  uint64_t room = kNoLimit;
  own.ForEachUpwards([&](std::string_view group) {
    if (const auto most = ReadNumber(group, "memory.swap.max")) {
      const uint64_t taken =
          ReadNumber(group, "memory.swap.current").value_or(0);
      room = std::min(room, Excess(*most + came_back, taken));
    }
  });
  return room;
}

}  // namespace

std::optional<CgroupFigures> CgroupReader::Read(std::string_view proc,
                                                std::string_view machine) {
  folder_.Update(proc);
  if (folder_.path().empty()) return std::nullopt;
  CgroupFigures figures;
  figures.version = folder_.version();
  const bool first = figures.version == 1;

  std::string_view binding = folder_.path();
  uint64_t lowest = kNoLimit;
  folder_.ForEachUpwards([&](std::string_view folder) {
    const auto take = [&](std::string_view name, std::optional<uint64_t>& to) {
      const std::optional<uint64_t> bytes = ReadNumber(folder, name);
      if (!bytes || *bytes > to.value_or(kNoLimit)) return;
      to = bytes;
      // Of equal limits, the parent's is reached first.
      if (*bytes <= lowest) binding = folder;
      lowest = std::min(lowest, *bytes);
    };
    take(first ? "memory.limit_in_bytes" : "memory.max", figures.limit);
    if (!first) take("memory.high", figures.high);
  });
  const std::optional<uint64_t> usage =
      ReadNumber(binding, first ? "memory.usage_in_bytes" : "memory.current");
  if (!usage) return std::nullopt;
  binding_length_ = binding.size();
  figures.usage = *usage;

  const Statistics statistics(binding, figures.version);
  FillSharedParts(statistics, figures);
  const uint64_t allowed =
      first ? FillVersion1(binding, statistics, figures)
            : FillVersion2(binding, statistics, folder_, figures);
  if (!figures.limit && !figures.high) return figures;
  const uint64_t room = std::min(allowed, ReadMachine(machine, figures));
  // With a swappiness of 0, a cgroup at its limit is killed and not swapped.
  if (room > 0 && (first ? ReadNumber(binding, "memory.swappiness")
                         : ReadNumber(machine, "sys/vm/swappiness")) != 0) {
    figures.swap_room = room;
  }
  return figures;
}

uint64_t Headroom(const CgroupFigures& cgroup) {
  const std::optional<schema::Limit> limit = KillLimit(cgroup);
  if (!limit) return UINT64_MAX;
  // Version 1 does not tell page tables from caches that it could drop.
  const uint64_t kernel =
      cgroup.version == 1
          ? std::min(cgroup.kernel.value_or(0), limit->bytes / 16)
          : 0;
  // The total is current, and the parts may be old.
  return limit->bytes - std::min({limit->bytes, cgroup.usage + cgroup.swap,
                                  limit->used + kernel});
}

}  // namespace heldmem
