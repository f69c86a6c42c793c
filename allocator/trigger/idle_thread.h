// Tells when a thread of the program's can take our signal without noticing: it
// has not run for a while, and is in a wait that goes on unchanged afterwards.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_IDLE_THREAD_H_
#define HELDMEM_ALLOCATOR_TRIGGER_IDLE_THREAD_H_

#include <cstdint>

namespace heldmem {

class IdleThread {
 public:
  // The calling thread.
  static IdleThread This();

  int id() const { return id_; }

  // Whether it has been in such a wait since the last call. The longer ago that
  // was, the less likely it is to wake before a signal that is sent at once.
  // For one thread of ours, which shares the program's descriptors.
  bool HasWaitedHarmlessly();

 private:
  bool HasRun();

  int id_ = 0;
  const bool* is_in_hooked_wait_ = nullptr;
  uint64_t run_nanos_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_IDLE_THREAD_H_
