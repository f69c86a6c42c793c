// HELDMEM_EVERY and HELDMEM_TRIM_EVERY.
//
// The timer is a thread, which interrupts nothing. But sandboxes insist that a
// process starts with a single thread, and has one after fork. So a process
// begins with an alarm, a kernel timer that sends the request signal. The alarm
// gives way to the thread when the program starts one of its own, begins a wait
// that cannot be resumed after the signal, or is ten seconds old.
//
// The thread is a bare one where that will do, so that libc goes on treating a
// single-threaded program as such. The program then trims for it.

#ifndef ALLOCATOR_TRIGGER_PERIODIC_H_
#define ALLOCATOR_TRIGGER_PERIODIC_H_

#include <pthread.h>

namespace heldmem {

// They do nothing unless a period is set. Call on the only thread.
void StartPeriodicWork();
void RestartPeriodicWorkInChild();

// The calling thread begins a wait of entry/waits.cc. Very cheap.
void BeforeHookedWait();

// Trims if that is due and the timer cannot. Call it after a wait: a signal
// that came during a trim before it would fail to end that wait.
void TrimForBareTimer();

// The program is about to wait in a way that the alarm would cut short.
void KeepTimerThread();

// Likewise, and so may its children, which inherit the socket.
void BeforeSocketTimeout();

// Neither the alarm nor an idle program's signal is safe any longer, here or in
// a child.
void ForbidAlarm();

// Set inside pthread_create, where no other thread may be started.
extern constinit thread_local bool is_starting_thread;

// The program has started a thread.
void AfterThreadStarts();

// Whether libc's fork takes locks that it would not take without the timer.
bool ForkLocksOnlyForTimer();

// `thread` is about to end, and leave the process to the others.
void BeforeThreadEnds(pthread_t thread);

// For the request signal's handler.
void OnAlarm();

// After a sample: starts the thread if it is time, or an ordinary one in place
// of a bare one, and trims if that cannot.
void HelpTimer();

}  // namespace heldmem

#endif  // ALLOCATOR_TRIGGER_PERIODIC_H_
