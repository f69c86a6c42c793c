// Allocation loops. Whichever allocator is preloaded is the one measured.

#include <benchmark/benchmark.h>

#include <cstdlib>
#include <new>

namespace {

void MallocFree(benchmark::State& state) {
  const auto size = static_cast<size_t>(state.range(0));
  for ([[maybe_unused]] auto iteration : state) {
    void* block = malloc(size);
    benchmark::DoNotOptimize(block);
    free(block);
  }
}
BENCHMARK(MallocFree)->Arg(64);

void NewDelete(benchmark::State& state) {
  const auto size = static_cast<size_t>(state.range(0));
  for ([[maybe_unused]] auto iteration : state) {
    void* block = operator new(size);
    benchmark::DoNotOptimize(block);
    operator delete(block, size);
  }
}
BENCHMARK(NewDelete)->Arg(64);

[[gnu::noinline]] void Descend(benchmark::State& state, int depth) {
  if (depth == 0) {
    MallocFree(state);
  } else {
    Descend(state, depth - 1);
  }
  benchmark::ClobberMemory();  // Keeps the frame.
}

// With the benchmark library's own frames, the stack is about 30 deep.
void MallocFreeDeep(benchmark::State& state) { Descend(state, 20); }
BENCHMARK(MallocFreeDeep)->Arg(16384);

}  // namespace

BENCHMARK_MAIN();
