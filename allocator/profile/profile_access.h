// The only way into HeapProfile's tables: it takes their lock, and first mends
// what a fork or a deferred free has left.

#ifndef HELDMEM_ALLOCATOR_PROFILE_PROFILE_ACCESS_H_
#define HELDMEM_ALLOCATOR_PROFILE_PROFILE_ACCESS_H_

#include "allocator/profile/heap_profile.h"
#include "base/fork.h"
#include "base/lock.h"
#include "platform/cpu.h"

namespace heldmem {

// Holds the lock, with the tables whole and up to date, if it converts to true.
class HeapProfile::Access {
 public:
  explicit Access(HeapProfile& profile) : guard_(profile.lock_) {
    if (!guard_) return;
    if (guard_.taken_over()) profile.Repair();
    if (profile.any_deferred_.load(std::memory_order_acquire)) {
      profile.ForgetDeferred();
    }
    profile.stacks_.set_being_read(profile.reading_epoch_ == ForkEpoch());
  }

  explicit operator bool() const { return static_cast<bool>(guard_); }

 private:
  FloatGuard float_guard_;
  LockGuard guard_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_PROFILE_ACCESS_H_
