// What the writer does for each kind of request. For one thread at a time.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_REQUESTS_H_
#define HELDMEM_ALLOCATOR_TRIGGER_REQUESTS_H_

#include <cstdint>
#include <string_view>

#include "allocator/memory/survey.h"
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
};

// Returns false if it stood aside, and should be called again.
bool WriteSnapshot(SnapshotSeries& series, schema::Reason reason,
                   AllocatorCaller call_allocator);

// `value` is what came with the request signal.
void AnswerCommand(SnapshotSeries& series, uint64_t value,
                   AllocatorCaller call_allocator);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_REQUESTS_H_
