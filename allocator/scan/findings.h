// What the copy finds, in memory that it shares with the writer. The copy
// writes all of it, and the writer reads only the atomics until the copy has
// ended.

#ifndef HELDMEM_ALLOCATOR_SCAN_FINDINGS_H_
#define HELDMEM_ALLOCATOR_SCAN_FINDINGS_H_

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "allocator/profile/estimate.h"
#include "allocator/profile/record_table.h"
#include "base/text.h"
#include "schema/figures.h"

namespace heldmem {

struct ScanFindings {
  // The texts lie in `text`.
  struct Link {
    RecordId stack;
    std::string_view vtable;
  };
  static constexpr size_t kMostLinks = 4;
  struct Retainer {
    RecordId stack;
    schema::RootKind root;
    std::string_view root_name, root_file;
    RecordId root_stack;
    uint32_t link_count;
    Link links[kMostLinks];
    std::string_view vtable;
    Estimate held;
  };

  std::atomic<uint64_t> scanned_bytes;
  std::atomic<uint64_t> heartbeat;
  bool is_whole;
  bool lacks_bounds;
  Text<200> problem;  // A clause, if it is not whole.

  uint32_t retainer_count;
  Retainer retainers[50'000];
  size_t text_size;
  char text[4 << 20];
  std::span<Estimate> lost;  // By stack. It follows this.
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SCAN_FINDINGS_H_
