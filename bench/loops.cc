// Allocation loops. Whichever allocator is preloaded is the one measured.

#include <benchmark/benchmark.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "bench/stacks.h"

namespace {

// With the benchmark library's own frames, the stack is about 30 deep.
constexpr int kDepth = 22;
constexpr int kPairsPerCall = 32;

template <size_t kSize>
[[gnu::always_inline]] inline void Pair() {
  void* block = malloc(kSize);
  benchmark::DoNotOptimize(block);
  free(block);
}

template <size_t kSize>
void Pairs() {
  for (int i = 0; i < kPairsPerCall; ++i) Pair<kSize>();
}

void Small(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) Pair<64>();
}
BENCHMARK(Small);

void NewDelete(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    void* block = operator new(64);
    benchmark::DoNotOptimize(block);
    operator delete(block, 64);
  }
}
BENCHMARK(NewDelete);

// Goes round `kPaths` different stacks. It warms up by itself: the library's
// warm-up runs under other frames, which to a profiler are other stacks.
template <size_t kSize, uint64_t kPaths, int kWarmUpMillis>
void Deep(benchmark::State& state) {
  using Clock = std::chrono::steady_clock;
  static const auto warm_at =
      Clock::now() + std::chrono::milliseconds(kWarmUpMillis);
  static uint64_t call = 0;
  bool warm = false;
  while (!warm || state.KeepRunningBatch(kPairsPerCall)) {
    CallThrough(call++ % kPaths * 0x9e3779b97f4a7c15 >> 8, kDepth,
                Pairs<kSize>);
    warm = warm || (call % 64 == 0 && Clock::now() >= warm_at);
  }
}
BENCHMARK(Deep<16 << 10, 1, 50>)->Name("Deep");
BENCHMARK(Deep<16 << 10, 4096, 50>)->Name("VariedAtFirst");
BENCHMARK(Deep<16 << 10, 4096, 1000>)->Name("Varied");
BENCHMARK(Deep<1 << 20, 1, 50>)->Name("Large");

}  // namespace

// BENCHMARK_MAIN would start the program again, and heaptrack does not follow.
int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
