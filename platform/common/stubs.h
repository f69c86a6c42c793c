// Code that moves between stacks, threads and signal handlers, which each CPU's
// stubs.cc defines. All of it can be unwound through.

#ifndef HELDMEM_PLATFORM_COMMON_STUBS_H_
#define HELDMEM_PLATFORM_COMMON_STUBS_H_

#include <signal.h>
#include <ucontext.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace heldmem::cpu {

// Calls `function(argument)` with the stack pointer at `top`, a multiple of 16.
void CallWithStackAt(void* argument, void (*function)(void*),
                     char* top) asm("heldmem_call_with_stack_at");

// The kernel's clone, whose child calls `function` and ends. `id` is both the
// parent's and the child's word for the id.
int64_t Clone(uint64_t flags, char* top, void* id, void* thread_pointer,
              void (*function)()) asm("heldmem_clone");

// Lays out a bare thread's control block in zeroed `area`, and leaves all but a
// page to its thread-local storage. Returns its thread pointer.
void* PlaceControlBlock(std::span<char> area);

// The kernel's own struct sigaction.
struct KernelAction {
  using Handler = void (*)(int, siginfo_t*, void*);

  // Supplies the way back from the handler, as libc would.
  static KernelAction For(Handler handler, uint64_t flags, uint64_t mask);

  Handler handler;
  uint64_t flags;
  void (*restorer)();
  uint64_t mask;
};

// Whether a signal came right after a system call with these arguments.
bool FollowsCallWith(const ucontext_t& context, int first, int second,
                     int third);

// What the thread had when a signal came.
struct InterruptedThread {
  explicit InterruptedThread(const ucontext_t& context);

  uintptr_t pc, sp;
  uintptr_t stack_in_use;   // From here up.
  bool call_was_cut_short;  // A system call is about to return EINTR.
  std::span<const char> registers[2];  // In the signal's frame.
};

// Has the thread make system call `number` in place of the one that was cut
// short.
void RepeatCall(ucontext_t& context, int64_t number, uint64_t first_argument);
void SetCallArgument(ucontext_t& context, size_t index, uint64_t value);

// The system call that the thread makes next, as it does when the kernel
// restarts one. Its number is -1 if the thread is elsewhere.
struct NextCall {
  explicit NextCall(const ucontext_t& context);

  int64_t number = -1;
  uint64_t second_argument = 0;
};

// Has that call return EINTR, without being made.
void CutShortNextCall(ucontext_t& context);

// Goes on from `context`, as a return from its handler would, but leaves the
// kernel its record of a sleep, for restart_syscall. Returns if it cannot.
void LeaveHandler(const ucontext_t& context);

// What the function of a context that makecontext has just made returns to.
uintptr_t FirstReturnAddress(const ucontext_t& context);

// Gives the calling thread another's control block and thread-locals.
void AdoptThreadPointer(uintptr_t pointer);

}  // namespace heldmem::cpu

#endif  // HELDMEM_PLATFORM_COMMON_STUBS_H_
