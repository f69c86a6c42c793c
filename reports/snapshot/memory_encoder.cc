#include "reports/snapshot/memory_encoder.h"

#include "reports/snapshot/upb_support.h"

namespace heldmem::reports {
namespace {

void Encode(const Arena& from, heldmem_Arena* to, upb_Arena* storage) {
  heldmem_Arena_set_id(to, from.id);
  heldmem_Arena_set_in_use(to, from.in_use);
  heldmem_Arena_set_free(to, from.free);
  if (from.resident) {
    heldmem_Arena_set_resident(to, *from.resident);
  }
  if (from.free_resident) {
    heldmem_Arena_set_free_resident(to, *from.free_resident);
  }
  if (from.threads) heldmem_Arena_set_threads(to, *from.threads);
  for (const uint64_t bytes : from.free_by_size) {
    Allocated(heldmem_Arena_add_free_by_size(to, bytes, storage));
  }
}

void Encode(const AllocatorInfo& from, heldmem_Allocator* to,
            upb_Arena* storage) {
  heldmem_Allocator_set_direct_bytes(to, from.direct_bytes);
  heldmem_Allocator_set_name(to, ToUpb(from.name));
  heldmem_Allocator_set_version(to, ToUpb(from.version));
  heldmem_Allocator_set_shadowed_by(to, ToUpb(from.shadowed_by));
  if (from.stall_nanos) {
    heldmem_Allocator_set_stall_nanos(to, *from.stall_nanos);
  }
  for (const std::string& setting : from.settings) {
    Allocated(heldmem_Allocator_add_settings(to, ToUpb(setting), storage));
  }
  for (const std::string& setting : from.in_force) {
    Allocated(heldmem_Allocator_add_in_force(to, ToUpb(setting), storage));
  }
  for (const Arena& arena : from.arenas) {
    Encode(arena, Allocated(heldmem_Allocator_add_arenas(to, storage)),
           storage);
  }
}

void Encode(const Ledger& from, heldmem_Ledger* to) {
  heldmem_Ledger_set_total(to, from.total);
  heldmem_Ledger_set_malloc_in_use(to, from.malloc_in_use);
  heldmem_Ledger_set_malloc_free(to, from.malloc_free);
  heldmem_Ledger_set_mappings(to, from.mappings);
  heldmem_Ledger_set_stacks(to, from.stacks);
  heldmem_Ledger_set_files(to, from.files);
  heldmem_Ledger_set_profiler(to, from.profiler);
  heldmem_Ledger_set_unexplained(to, from.unexplained);
  heldmem_Ledger_set_malloc_split_is_estimate(to,
                                              from.malloc_split_is_estimate);
  heldmem_Ledger_set_mappings_without_stack(to, from.mappings_without_stack);
  heldmem_Ledger_set_stack_count(to, from.stack_count);
  heldmem_Ledger_set_huge_pages(to, from.huge_pages);
  heldmem_Ledger_set_swapped(to, from.swapped);
  heldmem_Ledger_set_residency_is_estimate(to, from.residency_is_estimate);
  heldmem_Ledger_set_huge_page_mode(to, ToUpb(from.huge_page_mode));
  if (from.reclaimable) {
    heldmem_Ledger_set_reclaimable(to, *from.reclaimable);
  }
}

void Encode(const Cgroup& from, heldmem_Cgroup* to) {
  heldmem_Cgroup_set_version(to, from.version);
  heldmem_Cgroup_set_usage(to, from.usage);
  heldmem_Cgroup_set_anonymous(to, from.anonymous);
  heldmem_Cgroup_set_page_cache(to, from.page_cache);
  heldmem_Cgroup_set_tmpfs(to, from.tmpfs);
  if (from.limit) heldmem_Cgroup_set_limit(to, *from.limit);
  if (from.kernel) heldmem_Cgroup_set_kernel(to, *from.kernel);
}

}  // namespace

void EncodeMemory(const Snapshot& from, heldmem_Profile* to,
                  upb_Arena* storage) {
  Encode(from.allocator,
         Allocated(heldmem_Profile_mutable_allocator(to, storage)), storage);
  if (from.ledger) {
    Encode(*from.ledger,
           Allocated(heldmem_Profile_mutable_ledger(to, storage)));
  }
  if (from.cgroup) {
    Encode(*from.cgroup,
           Allocated(heldmem_Profile_mutable_cgroup(to, storage)));
  }
}

}  // namespace heldmem::reports
