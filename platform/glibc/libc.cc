#include "platform/libc.h"

#include <gnu/libc-version.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" void* __libc_stack_end;
extern "C" void* __curbrk;
// NOLINTEND(bugprone-reserved-identifier)

namespace heldmem {

const int kSetCredentialsSignal = 33;

std::string_view LibcVersion() { return gnu_get_libc_version(); }

const link_map* MainObject() { return _r_debug.r_map; }

uintptr_t LoaderBias() { return _r_debug.r_ldbase; }

uintptr_t MainStackTop() {
  return reinterpret_cast<uintptr_t>(__libc_stack_end);
}

uintptr_t ProgramBreak() { return reinterpret_cast<uintptr_t>(__curbrk); }

// The control block points to itself twice.
uintptr_t FindThreadPointer(std::span<const uintptr_t> words,
                            uintptr_t address) {
  for (size_t i = 0; i + 2 < words.size(); i += 4) {
    const uintptr_t block = address + i * sizeof(uintptr_t);
    if (words[i] == block && words[i + 2] == block) return block;
  }
  return 0;
}

}  // namespace heldmem
