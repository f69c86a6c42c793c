// HELDMEM_EVERY and HELDMEM_TRIM_EVERY.
//
// The timer is a thread, which interrupts nothing. But sandboxes insist that a
// process starts with a single thread, and has one after fork. So a process
// begins with an alarm, a kernel timer that sends the request signal. The alarm
// gives way to the thread when the program starts one of its own, begins a wait
// that the signal would cut short, or is ten seconds old.

#ifndef ALLOCATOR_TRIGGER_PERIODIC_H_
#define ALLOCATOR_TRIGGER_PERIODIC_H_

#include <pthread.h>

#include <cstdint>

namespace heldmem {

inline constexpr uint64_t kForever = UINT64_MAX / 4;

// They do nothing unless a period is set. Call on the only thread.
void StartPeriodicWork();
void RestartPeriodicWorkInChild();

// If not, BeforeWait has nothing to do. Very cheap.
bool MayUseAlarm();

// The calling thread is about to wait for `millis` at most, and must not be
// interrupted.
void BeforeWait(uint64_t millis);

// The alarm is no longer safe, here or in a child.
void ForbidAlarm();

// The program has started a thread.
void StartTimerThread();

// `thread` is about to end, and leave the process to the others.
void BeforeThreadEnds(pthread_t thread);

// For the request signal's handler.
void OnAlarm();

// After a sample: starts the thread if it is time, and trims if that cannot.
void HelpTimer();

}  // namespace heldmem

#endif  // ALLOCATOR_TRIGGER_PERIODIC_H_
