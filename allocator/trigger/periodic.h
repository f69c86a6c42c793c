// HELDMEM_EVERY. It needs a thread that stays, since a timer's signal would
// interrupt the program's system calls. That thread is an ordinary one, so that
// it drops privileges when the program does.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_PERIODIC_H_
#define HELDMEM_ALLOCATOR_TRIGGER_PERIODIC_H_

namespace heldmem {

// Does nothing unless a period is set. Call on the main thread.
void StartPeriodicSnapshots();

void RestartPeriodicSnapshotsInChild();

// While this lives, no thread of ours exists, for the calls that the kernel
// refuses to a process with several.
class NoThreadOfOurs {
 public:
  NoThreadOfOurs();
  ~NoThreadOfOurs();
  NoThreadOfOurs(const NoThreadOfOurs&) = delete;
  NoThreadOfOurs& operator=(const NoThreadOfOurs&) = delete;

 private:
  bool restart_timer_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_PERIODIC_H_
