// What the writer does for each kind of request. For one thread at a time.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_REQUESTS_H_
#define HELDMEM_ALLOCATOR_TRIGGER_REQUESTS_H_

#include <cstdint>
#include <optional>

#include "allocator/memory/survey.h"
#include "allocator/snapshot/snapshot_file.h"
#include "schema/reason.h"

namespace heldmem {

// One process's snapshots. All zero is the state of a new process.
struct SnapshotSeries {
  uint32_t files = 0;
  uint32_t interruptions = 0;  // Of the snapshot that is being attempted.
  // So that a period's worth of failures is not logged again and again.
  bool automatic_failure_logged = false;
  // Likewise for a request that the command sends again.
  uint64_t unanswered_request = 0;
  std::optional<StandIn> stand_in;  // The last signal's file, if it is one.
};

// Returns false if it stood aside, and should be called again.
bool WriteSnapshot(SnapshotSeries& series, schema::Reason reason,
                   AllocatorCaller call_allocator);

// Writes the last signal's snapshot once more if it was cut short, unless
// `gives_way` says so meanwhile.
void CompleteSnapshot(SnapshotSeries& series, AllocatorCaller call_allocator,
                      bool (*gives_way)());

// `value` is what came with the request signal.
void AnswerCommand(SnapshotSeries& series, uint64_t value,
                   AllocatorCaller call_allocator);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_REQUESTS_H_
