// Deep call stacks, as many different ones as are wanted.

#ifndef HELDMEM_BENCH_STACKS_H_
#define HELDMEM_BENCH_STACKS_H_

#include <cstdint>

using Leaf = void (*)();

// Frames of different sizes, as a real program's are.
template <int kKind>
[[gnu::noipa]] void Hop(uint64_t path, int depth, Leaf leaf);

// Calls `leaf` under `depth` frames, which the digits of `path` choose.
[[gnu::always_inline]] inline void CallThrough(uint64_t path, int depth,
                                               Leaf leaf) {
  static constexpr void (*kHops[])(uint64_t, int, Leaf) = {Hop<0>, Hop<1>,
                                                           Hop<2>, Hop<3>};
  if (depth == 0) return leaf();
  kHops[path % 4](path / 4, depth - 1, leaf);
}

template <int kKind>
[[gnu::noipa]] void Hop(uint64_t path, int depth, Leaf leaf) {
  char locals[8 + 16 * kKind];
  CallThrough(path, depth, leaf);
  asm volatile("" : : "r"(locals) : "memory");  // Keeps the frame.
}

#endif  // HELDMEM_BENCH_STACKS_H_
