// Lets the writer borrow a thread of the program's.
//
// Only such a thread can call the allocator, and only while it is outside it. A
// thread that waits for a snapshot offers itself. If none does, the writer
// may signal the process until the signal lands somewhere safe.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_ERRAND_H_
#define HELDMEM_ALLOCATOR_TRIGGER_ERRAND_H_

#include <atomic>
#include <cstdint>

namespace heldmem {

// Runs an errand on a stack of ours. Needs signals blocked.
void RunErrandHere(void (*errand)(void* argument), void* argument);

// All zero is the state of a new process.
class ErrandDesk {
 public:
  // For the writer. `announce` wakes the threads that are waiting for it.
  // Returns whether the errand ran.
  bool Post(void (*errand)(void* argument), void* argument, bool may_interrupt,
            void (*announce)());

  // For a thread of the program's, in any context. Returns false if an errand
  // is waiting that this thread cannot run.
  bool Offer();

 private:
  enum : uint32_t { kNone, kPosted, kTaken, kDone };

  // Changing it to kTaken confers the errand and its stack. kPosted publishes
  // the next two.
  std::atomic<uint32_t> stage_;
  void (*errand_)(void*);
  void* argument_;
};

// The value of a request signal that only asks for an offer.
inline constexpr uint64_t kErrandCall = 0;

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_ERRAND_H_
