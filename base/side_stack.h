// Runs code on a stack of ours, since the program's may be nearly full.

#ifndef HELDMEM_BASE_SIDE_STACK_H_
#define HELDMEM_BASE_SIDE_STACK_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

namespace heldmem {

// Calls `function(argument)` with `stack` as its stack. Block signals first: a
// handler of the program's may not expect to run there.
void CallOnStack(std::span<char> stack, void (*function)(void*),
                 void* argument);

template <typename Function>
void CallOnStack(std::span<char> stack, Function function) {
  CallOnStack(
      stack, [](void* callable) { (*static_cast<Function*>(callable))(); },
      &function);
}

// Starts `function` in a thread that libc does not know of, which is possible
// even from a signal handler. The thread inherits the caller's signal mask. It
// has no thread-local storage, so it must not touch errno or any thread_local.
// `*id` holds its id until the kernel, as the thread ends, zeroes it and wakes
// its futex. Returns false if no thread can be made.
bool StartBareThread(std::span<char> stack, void (*function)(),
                     std::atomic<uint32_t>* id);

// Gives a bare thread a descriptor table of its own, so that the program cannot
// close or reuse what it opens. Does nothing before Linux 5.9.
void DetachDescriptors(bool keep_stderr);

// The kernel counts a thread for a moment after it has been seen to end. Waits
// for that moment to pass. An `id` of 0 is no thread.
void AwaitRemoval(int id);

}  // namespace heldmem

#endif  // HELDMEM_BASE_SIDE_STACK_H_
