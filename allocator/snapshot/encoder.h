// Writes a snapshot of this process to a sink. For one thread at a time. It
// uses neither the heap nor thread-local storage, and needs a FloatGuard and
// about 80 KiB of stack.

#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_ENCODER_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_ENCODER_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "allocator/memory/survey.h"
#include "allocator/scan/scan.h"
#include "allocator/snapshot/profile_stream.h"
#include "schema/reason.h"

namespace heldmem {

// What tells one snapshot from another.
struct SnapshotLabel {
  schema::Reason reason;
  uint64_t start_wall_nanos;
  uint64_t start_monotonic_nanos;
  uint32_t sequence;
  AllocatorCaller call_allocator;
  std::optional<ScanProgress> scan = {};  // Set to have one.
};

struct Encoded {
  int error = 0;  // An errno value.
  // For lack of time, it has no survey or only some of the stacks.
  bool was_cut = false;
};

Encoded EncodeSnapshot(const SnapshotLabel& label, ByteSink& sink);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_ENCODER_H_
