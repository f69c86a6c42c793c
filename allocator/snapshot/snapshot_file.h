// Puts a snapshot into the snapshot folder, whole or not at all.

#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_SNAPSHOT_FILE_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_SNAPSHOT_FILE_H_

#include "allocator/snapshot/encoder.h"
#include "base/text.h"

namespace heldmem {

struct SnapshotOutcome {
  bool written = false;
  Path text;  // The file's path, or the reason why there is none.
};

// The same limits apply as to EncodeSnapshot.
void WriteSnapshotFile(const SnapshotLabel& label, SnapshotOutcome* outcome);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_SNAPSHOT_FILE_H_
