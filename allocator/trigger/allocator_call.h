// Lets the writer have the allocator called on its behalf.
//
// Only a thread that libc knows can call the allocator, and only while it is
// outside it. A thread that waits for a snapshot offers itself. If none does,
// the writer may signal the process until the signal lands somewhere safe.

#ifndef ALLOCATOR_TRIGGER_ALLOCATOR_CALL_H_
#define ALLOCATOR_TRIGGER_ALLOCATOR_CALL_H_

#include <atomic>
#include <cstdint>

namespace heldmem {

// Calls `function(argument)` unsampled, on a stack of ours. Needs signals
// blocked. Returns false if there is no memory.
bool CallAllocatorHere(void (*function)(void* argument), void* argument);

// Has the backend give memory back, if it can. Likewise.
bool TrimHere();

// One call at a time. All zero is the state of a new process.
class PendingAllocatorCall {
 public:
  // For the writer. `announce` wakes the threads that are waiting for it.
  // Returns whether the call was made.
  bool Post(void (*function)(void* argument), void* argument,
            bool may_interrupt, void (*announce)());

  // For a thread that libc knows, in any context. Returns false if a call is
  // waiting that this thread cannot make.
  bool Offer();

 private:
  enum : uint32_t { kNone, kPosted, kTaken, kDone, kFailed };

  // Changing it to kTaken confers the call. kPosted publishes the next two.
  std::atomic<uint32_t> stage_ = kNone;
  void (*function_)(void*) = nullptr;
  void* argument_ = nullptr;
};

// The value of a request signal that only asks for an offer.
inline constexpr uint64_t kCallForOffers = 0;

}  // namespace heldmem

#endif  // ALLOCATOR_TRIGGER_ALLOCATOR_CALL_H_
