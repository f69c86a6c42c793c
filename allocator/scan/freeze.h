// Holds all of the program's threads still, each outside the allocator and with
// its registers in memory, for as long as it takes to copy the process.

#ifndef HELDMEM_ALLOCATOR_SCAN_FREEZE_H_
#define HELDMEM_ALLOCATOR_SCAN_FREEZE_H_

#include <ucontext.h>

#include <atomic>
#include <cstdint>
#include <string_view>

#include "base/pages.h"
#include "base/signal_block.h"
#include "platform/address_range.h"

namespace heldmem {

struct StillThread {
  int id;
  bool is_main;
  char name[16];
  uintptr_t thread_pointer;
  uintptr_t stack_in_use;  // From here up; or 0 if any of it may be.
  uintptr_t signal_stack;  // Perhaps only the kernel knows it.
  AddressRange registers[2];
};

// For the writer, on a thread of its own.
class Freeze {
 public:
  Freeze() = default;
  ~Freeze() {
    End();
    threads_.Clear();
  }
  Freeze(const Freeze&) = delete;
  Freeze& operator=(const Freeze&) = delete;

  // Returns why not, as a clause; or nothing. It may try several times, and
  // lets the threads run in between.
  std::string_view Begin();
  void End();

  const StableVector<StillThread>& threads() const { return threads_; }
  // The longest for which they stood still.
  uint64_t pause_nanos() const { return pause_nanos_; }

 private:
  std::string_view Attempt(uint64_t patience_millis);

  StableVector<StillThread> threads_;
  uint64_t start_nanos_ = 0, pause_nanos_ = 0;
};

// For the request signal's handler. Returns false if `value` is not a Freeze's.
bool StandStillIfAsked(uint64_t value, const ucontext_t& context);

// While it lives, the calling thread waits for a scan and needs no signal to
// stop it. Its stack counts from `stack_in_use` up. Nothing changes if it is
// inside the allocator.
class Volunteer {
 public:
  explicit Volunteer(uintptr_t stack_in_use);
  ~Volunteer();
  Volunteer(const Volunteer&) = delete;
  Volunteer& operator=(const Volunteer&) = delete;

 private:
  SignalBlock block_;
  bool is_listed_ = false;
};

// A seccomp filter could kill for its calls, here or in a child.
void ForbidFreezing();
bool IsFreezingForbidden();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SCAN_FREEZE_H_
