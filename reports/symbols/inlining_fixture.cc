// Prints the address in this file of a call that is inlined two deep, and the
// lines of the three calls, innermost first.

#include <elf.h>
#include <sys/auxv.h>

#include <cstdint>
#include <cstdio>

namespace fixture {

[[gnu::noinline]] void PrintCall(int line) {
  const auto address = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  // A position-independent program's headers are at its address 0.
  const uintptr_t load_bias = getauxval(AT_PHDR) - sizeof(Elf64_Ehdr);
  std::printf("%lu %d", address - 1 - load_bias, line);
}

namespace {

struct Local {
  [[gnu::always_inline]] static void Inner() { PrintCall(__LINE__); }
};

}  // namespace

[[gnu::always_inline]] inline void Middle() {
  Local::Inner(), std::printf(" %d", __LINE__);
}

[[gnu::noinline]] void Outer() { Middle(), std::printf(" %d", __LINE__); }

}  // namespace fixture

int main() { fixture::Outer(); }
