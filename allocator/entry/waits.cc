// The waits that any signal handler cuts short, whatever its flags. One that
// only our own signal ends goes on for the rest of its time. They are also when
// a program that allocates nothing is watched; and see trigger/periodic.h.

#include <errno.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <time.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "allocator/hooks/hooks.h"
#include "allocator/trigger/interrupted_call.h"
#include "allocator/trigger/limit_watch.h"
#include "allocator/trigger/older_waits.h"
#include "allocator/trigger/periodic.h"
#include "base/clock.h"
#include "platform/loader/loaded_object.h"
#include "platform/page.h"

namespace heldmem {
namespace {

using WaitArguments = std::array<uint64_t, 6>;
using WaitFunction = int64_t(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                             uint64_t);

enum class Timeout : uint8_t {
  kNone,  // Or a deadline.
  kSeconds,
  kMicros,
  kMillis,
  kTimespec,
  kSleep,    // A timespec, and then a place for what is left of it.
  kTimeval,  // The kernel leaves the rest in it.
};

// How a wait is told its time, and in which argument.
struct WaitKind {
  Timeout timeout = Timeout::kNone;
  size_t position = 0;

  // clock_nanosleep has flags first, which can make its time a deadline.
  Timeout For(const WaitArguments& in) const {
    const bool is_deadline = timeout == Timeout::kSleep && position > 0 &&
                             static_cast<int>(in[position - 1]) != 0;
    return is_deadline ? Timeout::kNone : timeout;
  }
};

uint64_t FractionNanos(timespec time) { return time.tv_nsec; }
uint64_t FractionNanos(timeval time) { return time.tv_usec * 1000; }

template <typename Time>
uint64_t Lapse(uint64_t argument) {
  Time time;
  return ProbeAndRead(reinterpret_cast<const Time*>(argument), &time) &&
                 static_cast<uint64_t>(time.tv_sec) < UINT32_MAX
             ? time.tv_sec * kNanosPerSecond + FractionNanos(time)
             : UINT64_MAX;
}

// UINT64_MAX if it has no end that we know.
uint64_t NanosOf(WaitKind kind, const WaitArguments& in) {
  const uint64_t argument = in[kind.position];
  const uint64_t number = static_cast<uint32_t>(argument);
  switch (kind.For(in)) {
    case Timeout::kNone:
      return UINT64_MAX;
    case Timeout::kSeconds:
      return number * kNanosPerSecond;
    case Timeout::kMicros:
      return number * 1000;
    case Timeout::kMillis:
      return static_cast<int>(argument) < 0 ? UINT64_MAX
                                            : number * kNanosPerMilli;
    case Timeout::kTimespec:
    case Timeout::kSleep:
      return Lapse<timespec>(argument);
    case Timeout::kTimeval:
      return Lapse<timeval>(argument);
  }
  __builtin_unreachable();
}

[[gnu::noinline]] int64_t WaitForRest(WaitFunction* wait, WaitKind kind,
                                      WaitArguments in, uint64_t start_nanos) {
  const Timeout timeout = kind.For(in);
  uint64_t& argument = in[kind.position];
  // That place may be the request's own, which is then overwritten.
  const bool has_rest =
      timeout == Timeout::kSleep && in[kind.position + 1] != 0;
  if (has_rest) argument = in[kind.position + 1];
  const uint64_t whole =
      has_rest || timeout == Timeout::kTimeval ? UINT64_MAX : NanosOf(kind, in);
  const int saved_errno = errno;
  timespec rest = {};
  int64_t result = 0;
  do {
    errno = saved_errno;
    if (whole != UINT64_MAX) {
      const uint64_t nanos =
          whole - std::min(whole, MonotonicNanos() - start_nanos);
      rest = {static_cast<time_t>(nanos / kNanosPerSecond),
              static_cast<int64_t>(nanos % kNanosPerSecond)};
      argument = timeout == Timeout::kMicros ? (nanos + 999) / 1000
                 : timeout == Timeout::kMillis
                     ? (nanos + kNanosPerMilli - 1) / kNanosPerMilli
                     : reinterpret_cast<uint64_t>(&rest);
    }
    if (timeout == Timeout::kSeconds) {
      result = HELDMEM_NEXT(nanosleep)(&rest, &rest) == 0 ? 0 : rest.tv_sec;
    } else {
      result = wait(in[0], in[1], in[2], in[3], in[4], in[5]);
    }
  } while (TakeCutWait());
  return result;
}

[[gnu::noinline]] int64_t WaitWhole(WaitFunction* wait, WaitKind kind,
                                    const WaitArguments& in) {
  if (wait == nullptr) {
    errno = ENOSYS;
    return -1;
  }
  WatchBeforeWait();
  BeforeHookedWait();
  const bool is_timed =
      kind.timeout != Timeout::kNone && in[kind.position] != 0;
  const uint64_t start_nanos = is_timed ? MonotonicNanos() : 0;
  const int saved_errno = errno;
  TakeCutWait();
  is_in_hooked_wait = true;
  int64_t result = wait(in[0], in[1], in[2], in[3], in[4], in[5]);
  if (TakeCutWait()) {
    errno = saved_errno;
    result = WaitForRest(wait, kind, in, start_nanos);
  }
  is_in_hooked_wait = false;
  TrimForBareTimer();
  return result;
}

// An older libc has aio_suspend in a library that may be loaded later.
WaitFunction* WaitOf(LibcHook hook) {
  WaitFunction* next = Next<WaitFunction>(hook);
  return next != nullptr ? next
                         : reinterpret_cast<WaitFunction*>(
                               FindNextDefinition(hook.name()).address);
}

}  // namespace

// Defines NAME, under which the rest is its WaitKind. Its arguments are all
// integers, and libc's headers have it with their own types.
#define HELDMEM_WAIT(NAME, ...)                                            \
  extern "C" HELDMEM_EXPORT WaitFunction heldmem_##NAME HELDMEM_LINKED_AS( \
      NAME);                                                               \
  int64_t heldmem_##NAME(uint64_t a, uint64_t b, uint64_t c, uint64_t d,   \
                         uint64_t e, uint64_t f) {                         \
    return WaitWhole(WaitOf(#NAME), {__VA_ARGS__}, {a, b, c, d, e, f});    \
  }

// NOLINTBEGIN(bugprone-reserved-identifier)
HELDMEM_WAIT(sleep, Timeout::kSeconds, 0)
HELDMEM_WAIT(usleep, Timeout::kMicros, 0)
HELDMEM_WAIT(nanosleep, Timeout::kSleep, 0)
HELDMEM_WAIT(clock_nanosleep, Timeout::kSleep, 2)
HELDMEM_WAIT(poll, Timeout::kMillis, 2)
HELDMEM_WAIT(__poll_chk, Timeout::kMillis, 2)
HELDMEM_WAIT(ppoll, Timeout::kTimespec, 2)
HELDMEM_WAIT(__ppoll_chk, Timeout::kTimespec, 2)
HELDMEM_WAIT(select, Timeout::kTimeval, 4)
HELDMEM_WAIT(pselect, Timeout::kTimespec, 4)
HELDMEM_WAIT(epoll_wait, Timeout::kMillis, 3)
HELDMEM_WAIT(epoll_pwait, Timeout::kMillis, 3)
HELDMEM_WAIT(epoll_pwait2, Timeout::kTimespec, 3)
HELDMEM_WAIT(aio_suspend, Timeout::kTimespec, 2)
HELDMEM_WAIT(aio_suspend64, Timeout::kTimespec, 2)
HELDMEM_WAIT(sigtimedwait, Timeout::kTimespec, 2)
HELDMEM_WAIT(semtimedop, Timeout::kTimespec, 3)
HELDMEM_WAIT(pause)
HELDMEM_WAIT(sigsuspend)
HELDMEM_WAIT(sigwaitinfo)
HELDMEM_WAIT(sem_timedwait)
HELDMEM_WAIT(msgrcv)
HELDMEM_WAIT(msgsnd)
HELDMEM_WAIT(semop)
// NOLINTEND(bugprone-reserved-identifier)

// A program that tests for these two finds ours, so they work without libc's.
extern "C" HELDMEM_EXPORT int thrd_sleep(const timespec* time, timespec* rest) {
  const int saved_errno = errno;
  const int result = static_cast<int>(WaitWhole(
      WaitOf("nanosleep"), {Timeout::kSleep, 0},
      {reinterpret_cast<uint64_t>(time), reinterpret_cast<uint64_t>(rest)}));
  return std::exchange(errno, saved_errno) == EINTR || result == 0 ? result
                                                                   : -2;
}

extern "C" HELDMEM_EXPORT int sem_clockwait(void* semaphore, clockid_t clock,
                                            const timespec* end) {
  const auto address = reinterpret_cast<uint64_t>(semaphore);
  if (auto* const next = Next<WaitFunction>("sem_clockwait")) {
    return static_cast<int>(WaitWhole(next, {},
                                      {address, static_cast<uint64_t>(clock),
                                       reinterpret_cast<uint64_t>(end)}));
  }
  timespec from = {}, real = {};
  if (clock_gettime(clock, &from) != 0) return -1;
  clock_gettime(CLOCK_REALTIME, &real);
  constexpr auto kSecond = static_cast<int64_t>(kNanosPerSecond);
  const int64_t nanos = real.tv_nsec + end->tv_nsec - from.tv_nsec + kSecond;
  real = {real.tv_sec + std::min<time_t>(end->tv_sec - from.tv_sec, INT32_MAX) +
              nanos / kSecond - 1,
          nanos % kSecond};
  return static_cast<int>(
      WaitWhole(WaitOf("sem_timedwait"), {},
                {address, reinterpret_cast<uint64_t>(&real)}));
}

// A socket with a timeout makes every wait on it one of those.
extern "C" HELDMEM_EXPORT int setsockopt(int socket, int level, int option,
                                         const void* value,
                                         socklen_t size) noexcept {
  if (level == SOL_SOCKET && (option == SO_RCVTIMEO || option == SO_SNDTIMEO)) {
    BeforeSocketTimeout();
  }
  return HELDMEM_NEXT(setsockopt)(socket, level, option, value, size);
}

}  // namespace heldmem
