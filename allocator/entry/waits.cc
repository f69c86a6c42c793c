// The waits that any signal handler cuts short, whatever its flags; see
// trigger/periodic.h. They are also when a program that allocates nothing is
// watched. Each jumps to libc's with its arguments as they were.

#include <sys/socket.h>
#include <sys/time.h>
#include <time.h>

#include <cstdint>

#include "allocator/hooks/hooks.h"
#include "allocator/trigger/limit_watch.h"
#include "allocator/trigger/periodic.h"
#include "platform/page.h"

namespace heldmem {
namespace {

uint64_t Seconds(uint64_t argument) {
  return uint64_t{static_cast<uint32_t>(argument)} * 1000;
}

uint64_t Millis(uint64_t argument) {
  const auto millis = static_cast<int>(argument);
  return millis < 0 ? kForever : millis;
}

uint64_t FractionMillis(timespec time) { return time.tv_nsec / 1'000'000; }
uint64_t FractionMillis(timeval time) { return time.tv_usec / 1000; }

template <typename Time>
uint64_t Lapse(uint64_t argument) {
  Time time;
  return ProbeAndRead(reinterpret_cast<const Time*>(argument), &time) &&
                 static_cast<uint64_t>(time.tv_sec) < kForever / 1000
             ? time.tv_sec * 1000 + FractionMillis(time)
             : kForever;
}

}  // namespace

// Defines NAME, which waits for MILLIS at most, given its arguments `in`.
#define HELDMEM_WAIT(NAME, MILLIS)                                  \
  HELDMEM_ROUTED_FUNCTION(NAME, heldmem_route_##NAME);              \
  extern "C" [[gnu::used]] auto heldmem_route_##NAME(               \
      uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e) { \
    [[maybe_unused]] const uint64_t in[] = {a, b, c, d, e};         \
    WatchBeforeWait();                                              \
    if (MayUseAlarm()) BeforeWait(MILLIS);                          \
    return Next<void()>(#NAME);                                     \
  }

// NOLINTBEGIN(bugprone-reserved-identifier)
HELDMEM_WAIT(sleep, Seconds(in[0]))
HELDMEM_WAIT(usleep, static_cast<uint32_t>(in[0]) / 1000)
HELDMEM_WAIT(nanosleep, Lapse<timespec>(in[0]))
HELDMEM_WAIT(clock_nanosleep,
             static_cast<int>(in[1]) == 0 ? Lapse<timespec>(in[2]) : kForever)
HELDMEM_WAIT(poll, Millis(in[2]))
HELDMEM_WAIT(__poll_chk, Millis(in[2]))
HELDMEM_WAIT(ppoll, Lapse<timespec>(in[2]))
HELDMEM_WAIT(__ppoll_chk, Lapse<timespec>(in[2]))
HELDMEM_WAIT(select, Lapse<timeval>(in[4]))
HELDMEM_WAIT(pselect, Lapse<timespec>(in[4]))
HELDMEM_WAIT(epoll_wait, Millis(in[3]))
HELDMEM_WAIT(epoll_pwait, Millis(in[3]))
HELDMEM_WAIT(sigtimedwait, Lapse<timespec>(in[2]))
HELDMEM_WAIT(pause, kForever)
HELDMEM_WAIT(sigsuspend, kForever)
HELDMEM_WAIT(sigwaitinfo, kForever)
HELDMEM_WAIT(sem_timedwait, kForever)
HELDMEM_WAIT(msgrcv, kForever)
HELDMEM_WAIT(msgsnd, kForever)
HELDMEM_WAIT(semop, kForever)
HELDMEM_WAIT(semtimedop, kForever)
// NOLINTEND(bugprone-reserved-identifier)

// A socket with a timeout makes every wait on it one of those.
extern "C" HELDMEM_EXPORT int setsockopt(int socket, int level, int option,
                                         const void* value,
                                         socklen_t size) noexcept {
  if (level == SOL_SOCKET && (option == SO_RCVTIMEO || option == SO_SNDTIMEO)) {
    BeforeWait(kForever);
  }
  return HELDMEM_NEXT(setsockopt)(socket, level, option, value, size);
}

}  // namespace heldmem
