// Gets snapshots written, whatever the state of the thread that asks.
//
// A bare thread is started for the purpose, and ends when nothing is left to
// do. So a process that is never asked has no thread of ours, the program is
// not held up by a large snapshot, and its descriptors are neither used nor
// needed. Everything here may be called from a signal handler, with little
// stack.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_DISPATCHER_H_
#define HELDMEM_ALLOCATOR_TRIGGER_DISPATCHER_H_

#include <cstdint>

namespace heldmem {

enum class Reason : uint8_t {
  kLimit,
  kLimitUnattended,  // No thread is at hand to read the allocator's statistics.
  kSignal,
  kPeriodic,
  kExit,
};

enum class Wait : uint8_t {
  kNo,
  // These two give way under a storm of signals, so that the program still
  // runs.
  kBriefly,
  kUnlessStormed,
  kAWhile,
  kUntilWritten,
};

// Call at start-up and in a forked child.
void NoteProcessStart();

// Requests with one reason that arrive during a snapshot share the next one.
void RequestSnapshot(Reason reason, Wait wait);

// For a bare thread of ours, which becomes the writer if there is none.
void WriteLimitSnapshotOnBareThread();

// Queues a request from the heldmem command; see schema/request.h.
void RequestForCommand(uint64_t value);

// Waits for the snapshots requested so far, for a few seconds at most.
void FinishSnapshots();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_DISPATCHER_H_
