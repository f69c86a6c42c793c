#include "reports/analysis/linked_allocator.h"

#include <algorithm>
#include <map>
#include <utility>

#include "fmt/format.h"
#include "util/file.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::reports {

std::string_view LinkedAllocatorOf(std::string_view function,
                                   std::string_view module) {
  // As libraries, these two have their blocks sampled.
  if (StartsWithAny(BaseName(module), {"libjemalloc", "libmimalloc"})) {
    return "";
  }
  if (StartsWithAny(function, {"_rjem_", "je_pages_", "je_extent_", "je_arrow_",
                               "duckdb_je_"})) {
    return "the linked-in jemalloc";
  }
  if (StartsWithAny(function, {"_mi_prim_", "_mi_os_", "mi_os_", "_mi_arena",
                               "mi_reserve_os_", "mi_segment_alloc",
                               "_mi_malloc_generic"})) {
    return "the linked-in mimalloc";
  }
  if (StartsWithAny(function, {"tcmalloc::", "TCMalloc_"})) {
    return "the linked-in tcmalloc";
  }
  return function.starts_with("snmalloc::") ? "the linked-in snmalloc" : "";
}

std::string DescribeLinkedAllocator(const Snapshot& snapshot) {
  // By the allocator and its mapping.
  std::map<std::pair<std::string_view, uint32_t>, uint64_t> resident;
  const bool has_pool =
      std::ranges::count(snapshot.stacks, BlockKind::kPoolMemory,
                         &Stack::block_kind) > 0;
  for (const Stack& stack : snapshot.stacks) {
    if (stack.mapped.empty()) continue;
    for (const uint32_t id : stack.locations) {
      const Location& location = snapshot.locations[id];
      if (!location.mapping) continue;
      const std::string_view path =
          snapshot.strings[snapshot.mappings[*location.mapping].path];
      const std::string_view name =
          LinkedAllocatorOf(snapshot.strings[location.lines.back().name], path);
      if (name.empty()) continue;
      if (!has_pool || !BaseName(path).starts_with("libarrow")) {
        resident[{name, *location.mapping}] += stack.mapped.bytes;
      }
      break;
    }
  }
  if (resident.empty()) return "";
  const auto& [key, bytes] = *std::ranges::max_element(
      resident, {}, [](const auto& each) { return each.second; });
  const auto& [name, mapping] = key;
  // A library may have one that it hardly uses.
  if (mapping != 0 && bytes < 16 * kMiB) return "";
  return fmt::format(
      "{} allocates with {}, which has {} resident. heldmem sees that total "
      "and how it "
      "grows, but not the blocks in it or who holds them. It sees what C code "
      "gets from malloc.",
      BaseName(snapshot.strings[snapshot.mappings[mapping].path]), name,
      FormatSize(bytes));
}

}  // namespace heldmem::reports
