// Keeps the processes of a cgroup from spending its last memory on snapshots.
//
// When memory is short they take turns, by a lock on one of the cgroup's own
// files, which needs no right to write and ends with its holder. Each reads the
// headroom once it has its turn.

#ifndef ALLOCATOR_TRIGGER_HEADROOM_H_
#define ALLOCATOR_TRIGGER_HEADROOM_H_

#include <cstdint>

#include "base/file.h"
#include "schema/reason.h"

namespace heldmem {

// More than writing a snapshot of this process takes.
uint64_t SnapshotBytes();

// If it converts to true, there is room for a snapshot while it lives.
class SnapshotTurn {
 public:
  // May wait for other processes, for a few seconds at most.
  explicit SnapshotTurn(schema::Reason reason);
  ~SnapshotTurn();
  SnapshotTurn(const SnapshotTurn&) = delete;
  SnapshotTurn& operator=(const SnapshotTurn&) = delete;

  explicit operator bool() const { return granted_; }

 private:
  File lock_;
  bool granted_ = false;
};

}  // namespace heldmem

#endif  // ALLOCATOR_TRIGGER_HEADROOM_H_
