// What a snapshot says of the process's memory as a whole.
// schema/snapshot.proto explains the figures.

#ifndef HELDMEM_REPORTS_SNAPSHOT_MEMORY_H_
#define HELDMEM_REPORTS_SNAPSHOT_MEMORY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heldmem::reports {

struct Arena {
  uint32_t id = 0;
  uint64_t in_use = 0;
  uint64_t free = 0;
  std::optional<uint64_t> resident;
  std::optional<uint64_t> free_resident;
  std::optional<uint32_t> threads;
  // Element N is the free bytes in pieces of 2^N to 2^(N+1) bytes; N < 63.
  std::vector<uint64_t> free_by_size;

  bool operator==(const Arena&) const = default;
};

struct AllocatorInfo {
  std::string name;
  std::string version;
  std::vector<std::string> settings;
  std::string shadowed_by;
  std::vector<Arena> arenas;  // Empty if the allocator gave none.
  std::vector<std::string> in_force;
  std::optional<uint64_t> stall_nanos;
  uint64_t direct_bytes = 0;

  bool operator==(const AllocatorInfo&) const = default;
};

struct Ledger {
  uint64_t total = 0;
  // These seven sum to `total`.
  uint64_t malloc_in_use = 0;
  uint64_t malloc_free = 0;
  uint64_t mappings = 0;
  uint64_t stacks = 0;
  uint64_t files = 0;
  uint64_t profiler = 0;
  uint64_t unexplained = 0;

  bool malloc_split_is_estimate = false;
  std::optional<uint64_t> reclaimable;
  uint64_t mappings_without_stack = 0;
  uint32_t stack_count = 0;
  uint64_t huge_pages = 0;
  std::string huge_page_mode;
  uint64_t swapped = 0;
  bool residency_is_estimate = false;

  uint64_t SumOfParts() const {
    return malloc_in_use + malloc_free + mappings + stacks + files + profiler +
           unexplained;
  }
  bool operator==(const Ledger&) const = default;
};

struct Cgroup {
  uint32_t version = 0;
  std::optional<uint64_t> limit;
  uint64_t usage = 0;
  uint64_t anonymous = 0;
  uint64_t page_cache = 0;
  uint64_t tmpfs = 0;
  std::optional<uint64_t> kernel;

  bool operator==(const Cgroup&) const = default;
};

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_MEMORY_H_
