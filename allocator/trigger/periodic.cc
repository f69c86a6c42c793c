#include "allocator/trigger/periodic.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>

#include "allocator/backend/backend.h"
#include "allocator/host.h"
#include "allocator/profile/sampler.h"
#include "allocator/trigger/dispatcher.h"
#include "base/clock.h"
#include "base/fork.h"
#include "base/futex.h"
#include "base/log.h"
#include "base/side_stack.h"
#include "base/syscall.h"
#include "base/text.h"

namespace heldmem {
namespace {

// Once the main thread is gone, how soon we notice that the others are too.
constexpr uint64_t kLastThreadPollMillis = 20;

// What the timer thread sleeps on.
constexpr uint32_t kStop = 1;
constexpr uint32_t kMainThreadEnded = 2;
std::atomic<uint32_t> news = 0;

// The fork epoch in which `timer` was started, or 0. Taking it confers the duty
// to join.
std::atomic<uint16_t> timer_epoch = 0;
pthread_t timer;
std::atomic<int> timer_id = 0;  // Set by the timer thread.

pthread_key_t main_thread_key;

struct Chore {
  uint64_t Settings::* period_millis;
  void (*run)();
  uint64_t due_millis;  // Belongs to the timer thread while it runs.

  uint64_t period() const { return ThisHost().settings.*period_millis; }
};

void Trim() {
  const SamplingPause pause;
  if (const auto trim = ThisBackend().controls.trim) trim();
}

constinit Chore chores[] = {
    {&Settings::every_millis,
     [] { RequestSnapshot(Reason::kPeriodic, Wait::kUntilWritten); }, 0},
    {&Settings::trim_every_millis, Trim, 0},
};

bool HasChores() { return std::ranges::any_of(chores, &Chore::period); }

uint64_t NowMillis() { return MonotonicNanos() / kNanosPerMilli; }

void Announce(uint32_t bit) {
  news |= bit;
  FutexWake(&news);
}

// The main thread stays listed after its end. Without /proc we cannot tell, and
// stop rather than keep the process alive.
bool MayBeLastThread() {
  struct stat info = {};
  constexpr nlink_t kDotsMainAndUs = 4;
  return Syscall(SYS_stat, "/proc/self/task", &info) != 0 ||
         info.st_nlink <= kDotsMainAndUs;
}

void* RunTimer(void* /*unused*/) {
  timer_id = ThreadId();
  for (uint32_t seen; ((seen = news) & kStop) == 0;) {
    const bool orphaned = (seen & kMainThreadEnded) != 0;
    if (orphaned && MayBeLastThread()) break;
    const uint64_t now = NowMillis();
    Chore& next = *std::ranges::min_element(chores, {}, &Chore::due_millis);
    if (now < next.due_millis) {
      FutexWait(&news, seen,
                std::min(next.due_millis - now,
                         orphaned ? kLastThreadPollMillis : next.period()));
      continue;
    }
    next.run();
    // A slow chore gets a rest as long as itself.
    next.due_millis =
        std::max(next.due_millis + next.period(), 2 * NowMillis() - now);
  }
  return nullptr;
}

void StartTimer() {
  const SamplingPause pause;
  const int saved_errno = errno;
  news &= ~kStop;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const int error = pthread_create(&timer, nullptr, RunTimer, nullptr);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error == 0) {
    timer_epoch = ForkEpoch();
  } else {
    LogLine(Text<140>(
                "HELDMEM_EVERY and HELDMEM_TRIM_EVERY are ignored: no thread: ",
                Errno{error})
                .view());
  }
  errno = saved_errno;
}

bool StopTimer() {
  if (timer_epoch == 0 || BorrowsParentMemory() ||
      timer_epoch.exchange(0) != ForkEpoch()) {
    return false;
  }
  Announce(kStop);
  int cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  pthread_join(timer, nullptr);
  pthread_setcancelstate(cancel_state, nullptr);
  AwaitRemoval(timer_id);
  return true;
}

void StartInThisProcess() {
  news = 0;
  for (Chore& chore : chores) {
    chore.due_millis =
        chore.period() == 0 ? UINT64_MAX : NowMillis() + chore.period();
  }
  pthread_setspecific(main_thread_key, &news);
  StartTimer();
}

}  // namespace

void StartPeriodicWork() {
  if (!HasChores()) return;
  pthread_key_create(&main_thread_key,
                     [](void*) { Announce(kMainThreadEnded); });
  StartInThisProcess();
}

void RestartPeriodicWorkInChild() {
  if (HasChores()) StartInThisProcess();
}

NoTimerThread::NoTimerThread() : restart_timer_(StopTimer()) {
  FinishSnapshots();
}

NoTimerThread::~NoTimerThread() {
  if (restart_timer_) StartTimer();
}

}  // namespace heldmem
