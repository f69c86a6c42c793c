// Gets snapshots written, whatever the state of the thread that asks.
//
// The writer is a job that ends when nothing is left to do. So a process that
// is never asked has no thread of ours, the program is not held up by a large
// snapshot, and its descriptors are neither used nor needed. Everything here
// may be called from a signal handler.

#ifndef ALLOCATOR_TRIGGER_DISPATCHER_H_
#define ALLOCATOR_TRIGGER_DISPATCHER_H_

#include <cstdint>

#include "schema/reason.h"

namespace heldmem {

enum class Wait : uint8_t {
  // These two give way under a storm of signals, so that the program still
  // runs.
  kBriefly,
  kBeforeHandler,
  kShortly,
  // For HELDMEM_WAIT at most. The snapshot is cut short to be ready by then.
  kUntilWrittenQuickly,
  kUntilWritten,
  kUntilScanned,
};

// Call once, at start-up.
void PrepareWriter();

// Requests with one reason that arrive during a snapshot share the next one.
void RequestSnapshot(schema::Reason reason, Wait wait);

// For the limit, in two steps, of which only the first is quick. The second
// has it written, and waits for 30 ms at most; a bare thread writes it itself.
// At the last chance, a survey that is not done after 10 ms is given up.
void QueueLimitSnapshot();
void AwaitLimitSnapshot(bool is_last_chance);

// Whether that one is still to be written.
bool IsLimitSnapshotPending();

// Queues a request from the heldmem command; see schema/request.h.
void RequestForCommand(uint64_t value);

// The command can no longer be answered safely, here or in a child.
void RefuseCommands();

// Cuts short the walks of the snapshots requested so far. Waits until a
// signal's is written, for HELDMEM_WAIT at most, and 30 ms for any other. A
// StandAside should follow.
void FinishSnapshots();

// Likewise, but a signal's or the exit's has a few seconds to become whole.
void FinishSnapshotsAtExit();

// Likewise, if a thread has waited for a signal's and gone on without it.
void FinishAwaitedSnapshotAtExit();

}  // namespace heldmem

#endif  // ALLOCATOR_TRIGGER_DISPATCHER_H_
