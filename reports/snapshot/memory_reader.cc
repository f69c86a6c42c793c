#include "reports/snapshot/memory_reader.h"

#include <span>
#include <string>
#include <vector>

#include "reports/snapshot/checks.h"
#include "reports/snapshot/id_index.h"
#include "reports/snapshot/upb_support.h"

namespace heldmem::reports {
namespace {

// Passes figures through for as long as all of them together fit kMaxTotal.
class BoundedSum {
 public:
  explicit BoundedSum(const char* owner) : owner_(owner) {}

  uint64_t operator()(uint64_t figure) {
    if (figure > left_) {
      throw Corrupt(std::string(owner_) + "'s figures are out of range");
    }
    left_ -= figure;
    return figure;
  }

 private:
  const char* owner_;
  uint64_t left_ = kMaxTotal;
};

std::vector<std::string> ReadSettings(std::span<const upb_StringView> from) {
  CheckLimit(from.size(), kMaxSettings, "allocator setting");
  std::vector<std::string> settings;
  for (const upb_StringView text : from) settings.emplace_back(Text(text));
  return settings;
}

Arena ReadArena(const heldmem_Arena* from, BoundedSum& bounded) {
  Arena to;
  to.id = heldmem_Arena_id(from);
  to.in_use = bounded(heldmem_Arena_in_use(from));
  to.free = bounded(heldmem_Arena_free(from));
  if (heldmem_Arena_has_resident(from)) {
    to.resident = bounded(heldmem_Arena_resident(from));
  }
  if (heldmem_Arena_has_free_resident(from)) {
    to.free_resident = bounded(heldmem_Arena_free_resident(from));
  }
  if (heldmem_Arena_has_threads(from)) to.threads = heldmem_Arena_threads(from);
  const auto sizes = Repeated(heldmem_Arena_free_by_size, from);
  CheckLimit(sizes.size(), kMaxSizeClasses, "size class");
  for (const uint64_t bytes : sizes) to.free_by_size.push_back(bounded(bytes));
  return to;
}

}  // namespace

AllocatorInfo ReadAllocator(const heldmem_Allocator* from) {
  BoundedSum bounded("the allocator");
  AllocatorInfo to;
  to.name = Text(heldmem_Allocator_name(from));
  to.version = Text(heldmem_Allocator_version(from));
  to.shadowed_by = Text(heldmem_Allocator_shadowed_by(from));
  to.settings = ReadSettings(Repeated(heldmem_Allocator_settings, from));
  to.in_force = ReadSettings(Repeated(heldmem_Allocator_in_force, from));
  if (heldmem_Allocator_has_stall_nanos(from)) {
    to.stall_nanos = heldmem_Allocator_stall_nanos(from);
  }
  to.direct_bytes = bounded(heldmem_Allocator_direct_bytes(from));
  const auto arenas = Repeated(heldmem_Allocator_arenas, from);
  CheckLimit(arenas.size(), kMaxArenas, "arena");
  for (const heldmem_Arena* arena : arenas) {
    to.arenas.push_back(ReadArena(arena, bounded));
  }
  return to;
}

Ledger ReadLedger(const heldmem_Ledger* from) {
  BoundedSum bounded("the ledger");
  Ledger to;
  to.total = bounded(heldmem_Ledger_total(from));
  to.malloc_in_use = bounded(heldmem_Ledger_malloc_in_use(from));
  to.malloc_free = bounded(heldmem_Ledger_malloc_free(from));
  to.mappings = bounded(heldmem_Ledger_mappings(from));
  to.stacks = bounded(heldmem_Ledger_stacks(from));
  to.files = bounded(heldmem_Ledger_files(from));
  to.profiler = bounded(heldmem_Ledger_profiler(from));
  to.unexplained = bounded(heldmem_Ledger_unexplained(from));
  to.malloc_split_is_estimate = heldmem_Ledger_malloc_split_is_estimate(from);
  if (heldmem_Ledger_has_reclaimable(from)) {
    to.reclaimable = bounded(heldmem_Ledger_reclaimable(from));
  }
  to.mappings_without_stack = heldmem_Ledger_mappings_without_stack(from);
  to.stack_count = heldmem_Ledger_stack_count(from);
  to.huge_pages = bounded(heldmem_Ledger_huge_pages(from));
  to.huge_page_mode = Text(heldmem_Ledger_huge_page_mode(from));
  to.swapped = bounded(heldmem_Ledger_swapped(from));
  to.residency_is_estimate = heldmem_Ledger_residency_is_estimate(from);
  if (to.SumOfParts() != to.total || to.mappings_without_stack > to.mappings) {
    throw Corrupt("the parts of its resident memory do not add up");
  }
  return to;
}

Cgroup ReadCgroup(const heldmem_Cgroup* from) {
  BoundedSum bounded("the cgroup");
  Cgroup to;
  to.version = heldmem_Cgroup_version(from);
  if (heldmem_Cgroup_has_limit(from)) to.limit = heldmem_Cgroup_limit(from);
  to.usage = bounded(heldmem_Cgroup_usage(from));
  to.anonymous = bounded(heldmem_Cgroup_anonymous(from));
  to.page_cache = bounded(heldmem_Cgroup_page_cache(from));
  to.tmpfs = bounded(heldmem_Cgroup_tmpfs(from));
  if (heldmem_Cgroup_has_kernel(from)) {
    to.kernel = bounded(heldmem_Cgroup_kernel(from));
  }
  return to;
}

}  // namespace heldmem::reports
