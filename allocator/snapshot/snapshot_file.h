// Puts a snapshot into the snapshot folder, whole or not at all.

#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_SNAPSHOT_FILE_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_SNAPSHOT_FILE_H_

#include <cstdint>
#include <optional>

#include "allocator/snapshot/encoder.h"
#include "base/text.h"

namespace heldmem {

// A file that was cut short, and how the process stood then.
struct StandIn {
  uint32_t sequence;
  uint64_t start_millis;  // As its name has it.
  SnapshotStamp stamp;
};

struct SnapshotOutcome {
  bool written = false;
  Path text;  // The file's path, or the reason why there is none.
  std::optional<StandIn> stand_in;
};

// The same limits apply as to EncodeSnapshot.
void WriteSnapshotFile(const SnapshotLabel& label, SnapshotOutcome* outcome);

// Puts a whole snapshot in its place, unless the file has gone, or the process
// has changed so much that it would no longer tell of the same moment.
void ReplaceStandIn(const SnapshotLabel& label, const StandIn& stand_in);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_SNAPSHOT_FILE_H_
