#include "platform/stack_shapes.h"

#include <alloca.h>

#include <cstddef>

namespace {

volatile size_t unknown_size = 100;

// Keeps `storage` in the frame, and the call from becoming a jump.
[[gnu::always_inline]] inline void CallWith(Inner inner, const void* storage) {
  inner();
  asm volatile("" : : "r"(storage) : "memory");
}

}  // namespace

void WithHugeFrame(Inner inner) {
  char storage[1 << 20];
  storage[0] = 0;
  CallWith(inner, storage);
}

void WithAlloca(Inner inner) { CallWith(inner, alloca(unknown_size)); }

void WithRealignedStack(Inner inner) {
  alignas(256) char storage[8] = {};
  CallWith(inner, alloca(unknown_size));
  asm volatile("" : : "r"(storage) : "memory");
}

[[gnu::noinline]] void Recursively(Inner inner, int depth) {
  depth > 1 ? Recursively(inner, depth - 1) : inner();
  asm volatile("");
}
