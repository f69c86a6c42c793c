// HELDMEM_EVERY and HELDMEM_TRIM_EVERY. They need a thread that stays, since a
// timer's signal would interrupt the program's system calls. That thread is an
// ordinary one, so that it drops privileges when the program does.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_PERIODIC_H_
#define HELDMEM_ALLOCATOR_TRIGGER_PERIODIC_H_

namespace heldmem {

// Does nothing unless a period is set. Call on the main thread.
void StartPeriodicWork();

void RestartPeriodicWorkInChild();

// While this lives, neither that thread nor a snapshot's writer exists.
class NoTimerThread {
 public:
  NoTimerThread();
  ~NoTimerThread();
  NoTimerThread(const NoTimerThread&) = delete;
  NoTimerThread& operator=(const NoTimerThread&) = delete;

 private:
  bool restart_timer_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_PERIODIC_H_
