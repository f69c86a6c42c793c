#include "allocator/trigger/alternate_stack.h"

#include <cstdint>
#include <utility>

#include "allocator/backend/backend.h"
#include "allocator/host/host.h"
#include "allocator/profile/tracking.h"
#include "allocator/scan/freeze.h"
#include "allocator/trigger/periodic.h"
#include "base/fork.h"
#include "platform/cpu.h"
#include "platform/libc.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

// How far before the stack an unsampled block may start: enough to align it to
// a page, and for a guard.
constexpr uintptr_t kMostLead = 8 << 10;

// Only a hint: the kernel's can change unseen, as when a handler returns.
constinit thread_local AddressRange alternate_stack = {};

// The start of the stack whose lead is watched, or 0. It is the main thread's,
// which is the one that alarms and requests go to.
uintptr_t watched_stack = 0;

AddressRange RangeOf(const stack_t& stack) {
  if ((stack.ss_flags & SS_DISABLE) != 0) return {};
  const auto start = reinterpret_cast<uintptr_t>(stack.ss_sp);
  return {start, start + stack.ss_size};
}

// Frames go at the top. The program may well unmap the bottom, as a guard.
bool HasTopOf(AddressRange memory, AddressRange stack) {
  return !stack.empty() && memory.Contains(stack.end - 1);
}

// One address in each cell of the free filter. They are odd, so that no free
// ends their watch.
template <typename Visit>
void ForEachLeadMark(uintptr_t start, Visit visit) {
  constexpr uintptr_t kStep = FreeFilter::kLessThanCell;
  if (start < 2 * kMostLead) return;
  for (uintptr_t lead = 0; lead < kMostLead + 2 * kStep; lead += kStep) {
    visit((start + kStep - lead) | 1);
  }
}

void WatchLeadOf(uintptr_t start) {
  if (start == watched_stack || heap_profile.InterruptedOnThisThread()) return;
  ForEachLeadMark(std::exchange(watched_stack, start),
                  [](uintptr_t mark) { heap_profile.Forget(mark); });
  ForEachLeadMark(start, [](uintptr_t mark) { heap_profile.Watch(mark); });
}

bool IsLocalVariable(uintptr_t address) {
  // The kernel leaves at least this much to the main stack.
  constexpr uintptr_t kStackGap = 128 << 20;
  return address > cpu::StackPointer() &&
         ThisLibc().main_stack_top() - address < kStackGap;
}

}  // namespace

void NoteAlternateStack(const stack_t* stack) {
  if (stack == nullptr || !ThisHost().profiling || IsFreezingForbidden() ||
      BorrowsParentMemory()) {
    return;
  }
  alternate_stack = RangeOf(*stack);
  if (alternate_stack.empty() || ThreadId() != ProcessId()) return;
  // Nothing tells when a function returns.
  if (IsLocalVariable(alternate_stack.start)) return ForbidAlarm();
  WatchLeadOf(alternate_stack.start);
}

AddressRange AroundAlternateStack(void* block) {
  const auto start = reinterpret_cast<uintptr_t>(block);
  if (block == nullptr || start > alternate_stack.start ||
      (alternate_stack.start - start > kMostLead &&
       !heap_profile.filter().LikelyHolds(block))) {
    return {};
  }
  // An allocator that we do not know may leave the size to libc.
  if (!ThisBackend().replaces_libc_aliases) {
    return start == alternate_stack.start ? alternate_stack : AddressRange();
  }
  const AddressRange whole = {start, start + backend.usable_size(block)};
  return HasTopOf(whole, alternate_stack) ? whole : AddressRange();
}

void DisableAlternateStackIn(AddressRange memory) {
  if (!HasTopOf(memory, alternate_stack) || IsFreezingForbidden()) return;
  alternate_stack = {};
  stack_t stack = {};
  Syscall(SYS_sigaltstack, nullptr, &stack);
  if (!HasTopOf(memory, RangeOf(stack))) return;
  stack.ss_flags = SS_DISABLE;
  Syscall(SYS_sigaltstack, &stack, nullptr);
}

}  // namespace heldmem
