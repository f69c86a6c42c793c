#include "unwind/stack_reader.h"

#include <algorithm>

#include "platform/cpu.h"
#include "platform/libc.h"
#include "platform/loader/launch.h"
#include "platform/page.h"

namespace heldmem {
namespace {

// A stack pointer farther below the top is taken to be on another stack.
constexpr uintptr_t kDeepestStack = uintptr_t{64} << 20;

struct OwnStack {
  // Every page in [verified, top) was readable with the stack pointer among
  // them. A guard page keeps this from reaching into another mapping.
  uintptr_t verified;
  uintptr_t top;
  // A stack pointer at or below this is on another stack.
  uintptr_t floor;
};

constinit thread_local OwnStack own_stack = {};

[[gnu::noinline]] void Extend(OwnStack& stack, uintptr_t stack_pointer) {
  if (stack.top == 0) {
    const uintptr_t top = ThreadPointer() == ThisLaunch().main_thread
                              ? ThisLibc().main_stack_top()
                              : ThisLibc().thread_stack_top();
    stack = {top, top, top - std::min(top, kDeepestStack)};
  }
  if (stack_pointer >= stack.verified || stack_pointer <= stack.floor) return;
  // Upwards, because touching pages below the main stack would grow it.
  for (uintptr_t page = PageStart(stack_pointer); page < stack.verified;
       page += PageSize()) {
    if (!IsReadable(page)) {
      stack.floor = page;
      return;
    }
  }
  stack.verified = PageStart(stack_pointer);
}

}  // namespace

StackReader::StackReader(uintptr_t stack_pointer) {
  OwnStack& stack = own_stack;
  if (stack_pointer - stack.verified >= stack.top - stack.verified) {
    Extend(stack, stack_pointer);
    if (stack_pointer - stack.verified >= stack.top - stack.verified) return;
  }
  // Runtimes protect parts of a stack that lie below its pointer.
  own_start_ = stack_pointer;
  own_size_ = stack.top - stack_pointer;
}

}  // namespace heldmem
