// Keeps automatic snapshots within their disk budget.

#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_DISK_BUDGET_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_DISK_BUDGET_H_

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/file.h"
#include "schema/reason.h"

namespace heldmem {

// Whether nobody asked for a snapshot with this reason, so that it may be
// deleted.
bool IsAutomatic(schema::Reason reason);

// The parts of PROGRAM-PID-START-SEQ-REASON.pb.gz.
struct SnapshotName {
  std::string_view program;
  uint64_t pid;
  uint64_t start;
  uint64_t sequence;
  schema::Reason reason;
};

std::optional<SnapshotName> ParseSnapshotName(std::string_view name);

// The extra field of a snapshot's gzip header. It shows that the file is ours,
// and lets a later run find the peaks of an earlier one without unzipping.
struct [[gnu::packed]] SnapshotStamp {
  std::array<char, 4> subfield = {'H', 'M', 16, 0};  // Its name and length.
  uint64_t resident_bytes = 0;
  uint64_t held_bytes = 0;
};

struct KeptFile {
  // Together these identify the file among those of one program.
  uint64_t pid;
  uint64_t start;
  uint64_t sequence;
  schema::Reason reason = schema::Reason::kPeriodic;

  uint64_t bytes;
  uint64_t resident_bytes = 0;
  uint64_t held_bytes = 0;
  bool to_delete = false;
};

// Marks files until the rest fit `budget`. The first, the peaks and the last of
// each of the latest 100 runs stay. Of the others, those go first that are
// closest to their neighbours for their age, so that recent history is dense
// and old history sparse. Reorders `files`.
void ChooseFilesToDelete(std::span<KeptFile> files, uint64_t budget);

// Applies that to the automatic snapshots in `folder` that belong to this user
// and to the program that has just written `newest`.
void PruneSnapshots(const File& folder, std::string_view newest,
                    uint64_t budget);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_DISK_BUDGET_H_
