// Keeps automatic snapshots within their disk budget.

#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_RETENTION_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_RETENTION_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/file.h"

namespace heldmem {

// Whether nobody asked for a snapshot with this reason, so that it may be
// deleted.
bool IsAutomatic(std::string_view reason);

// The parts of PROGRAM-PID-START-SEQ-REASON.pb.gz.
struct SnapshotName {
  std::string_view program;
  uint64_t pid;
  uint64_t start;
  uint64_t sequence;
  std::string_view reason;
};

std::optional<SnapshotName> ParseSnapshotName(std::string_view name);

struct KeptFile {
  // Together these identify the file among those of one program.
  uint64_t pid;
  uint64_t start;
  uint64_t sequence;
  uint64_t bytes;
  bool doomed = false;
};

// Dooms files until the rest fit `budget`. A run's first and last files stay.
// Of the others, those go first that are closest to their neighbours for their
// age, so that recent history is dense and old history sparse. Reorders
// `files`.
void ChooseFilesToDelete(std::span<KeptFile> files, uint64_t budget);

// Applies that to the periodic snapshots in `folder` that belong to this user
// and to the program that has just written `newest`.
void ThinSnapshots(const File& folder, std::string_view newest,
                   uint64_t budget);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_RETENTION_H_
