// The owner of every thread that heldmem starts. Each job has one life cycle:
//
//   idle -> wanted -> running, until its body returns and it is not wanted
//   again
//
// A job has one thread at most, which blocks all signals. While a StandAside
// lives no job runs, and those that are wanted start when it ends, with the
// rights that its thread has then. Everything here may be called from a signal
// handler. A forked child starts with every job idle.

#ifndef ALLOCATOR_THREADS_OWN_THREADS_H_
#define ALLOCATOR_THREADS_OWN_THREADS_H_

#include <cstdint>
#include <string_view>

#include "base/side_stack.h"

namespace heldmem {

struct Job {
  enum Id : uint8_t {
    kWriter,
    kTimer,
    kLimitWatch,
    kLimitCheck,
    kTimeline,
    kPeek,
    kCount
  };
  enum Descriptors : uint8_t {
    kShared,  // It opens nothing.
    kOwn,
    kOwnAndStderr,
  };

  Id id;
  // Returns false if it stood aside, and has more to do.
  bool (*body)();
  SideStack& stack;
  Descriptors descriptors;
  // If this says so, it gets an ordinary thread, which may call the allocator,
  // and not a bare one (platform/bare_thread.h). Asked at each start.
  bool (*wants_libc_thread)() = nullptr;
  // Printed once if it can have no thread, unless it is empty.
  std::string_view without_thread = {};
  // Whether it is still of use when a StandAside has ended.
  bool resumes = true;
};

// No job starts before this.
void AllowOwnThreads();
// Until that is called again. Those that run end within milliseconds.
void StopOwnThreads();
// For a new process, in which none runs.
void ForbidOwnThreads();
bool JobsAreAllowed();

// Has `job` run once more from now, on a thread of its own. Returns 0, or an
// errno value if there can be none.
int StartJob(const Job& job);

// Likewise, but on the calling thread unless the job is already running.
void RunJobHere(const Job& job);

bool JobRuns(Job::Id id);

// Tells a job that the program cannot go on without it. That holds until it is
// idle, and always while it has a thread of the program's.
void MarkAwaited(Job::Id id);
bool IsAwaited(Job::Id id);

// Waits until the job is not running, for `millis` at most.
void AwaitJob(Job::Id id, uint64_t millis);

// Likewise, and until the kernel no longer counts its thread.
void AwaitThreadGone(Job::Id id, uint64_t millis);

bool IsStandingAside();

// For a job's body: whether a StandAside has waited for it as long as it
// should, or it IsShortOfTime(). Cheap enough for a loop.
bool MustStop();

// Whether that is so, and no mere hurry.
bool MustGiveWay();

// For so long, MustStop says so with nobody standing aside. The writer then
// gives up its survey, and writes the rest.
void HurryFor(uint64_t millis);

// How often MustStop has said so, which tells whether any work was abandoned.
uint32_t StopCount();

// For a job's body: sleeps for `millis`, a second at most. Returns false if it
// should end, to stand aside or because it would keep the process alive.
bool Rest(uint64_t millis);
void WakeRestingJobs();

// Whether the caller would wait for a job in vain, since it is itself what a
// StandAside is waiting for, or is inside one.
bool JobsAwaitThisThread();

bool OnBareThread();

uint32_t OwnThreadCount();
bool IsOwnThread(int id);

// Whether the program is seen to have a single thread.
bool ProgramHasOneThread();

// Keeps our threads out of a call that needs the process to itself, changes its
// rights, or ends it.
class StandAside {
 public:
  // `process_ends` spares waiting for threads that the kernel will kill. The
  // writer alone gets a moment, to say so and remove its draft.
  explicit StandAside(bool process_ends = false);
  ~StandAside();
  StandAside(const StandAside&) = delete;
  StandAside& operator=(const StandAside&) = delete;

  // No job ever runs again, here or in a child. The destructor then makes no
  // system call.
  void ForGood();

 private:
  uint16_t epoch_ = 0;  // The process that it holds in; 0 for none.
};

}  // namespace heldmem

#endif  // ALLOCATOR_THREADS_OWN_THREADS_H_
