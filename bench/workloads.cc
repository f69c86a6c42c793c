// Programs of a known shape for main.py. Each prints its figures on one line.
//
//   pairs COUNT     Makes so many pairs of 64 bytes, and prints nothing.
//   threads COUNT   CPU nanoseconds per pair, and resident bytes.
//   handover        CPU nanoseconds per block that another thread frees.
//   heap GIB        Nanoseconds per pair beside an untouched heap. Then waits.
//   stacks COUNT    Holds a block from each of so many stacks, and churns until
//                   its input ends. Then the longest pause in nanoseconds.
//   shards COUNT    Frees every second of so many small blocks, in no order.
//                   Then does as `stacks`.
//
// A third argument has those two time one call instead, in nanoseconds: `raise`
// or `raise-without-threads` at once, or `setuid` or `exec` at the first line
// of input.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <barrier>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <string_view>
#include <thread>
#include <vector>

#include "bench/stacks.h"

namespace {

double Nanos(clockid_t clock) {
  timespec now = {};
  clock_gettime(clock, &now);
  return 1e9 * static_cast<double>(now.tv_sec) +
         static_cast<double>(now.tv_nsec);
}

void* Escape(void* block) {
  asm volatile("" : "+r"(block) : : "memory");
  return block;
}

// Over many addresses, so that the free filter's hits count in.
void Pairs(int64_t count) {
  constexpr int kBatch = 4;
  for (int64_t i = 0; i < count / kBatch; ++i) {
    void* blocks[kBatch];
    for (void*& block : blocks) block = Escape(malloc(64));
    for (void* block : blocks) free(block);
  }
}

int64_t AnonymousBytes() {
  int64_t size = 0, resident = 0, shared = 0;
  std::ifstream("/proc/self/statm") >> size >> resident >> shared;
  return (resident - shared) * 4096;
}

void Threads(int64_t count) {
  constexpr int64_t kPairs = 20'000'000;
  std::barrier gate(count + 1);
  std::atomic<int64_t> nanos = 0;  // A sum; it orders nothing.
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int64_t i = 0; i < count; ++i) {
    threads.emplace_back([&] {
      Pairs(4);
      gate.arrive_and_wait();
      const double start = Nanos(CLOCK_THREAD_CPUTIME_ID);
      Pairs(kPairs / count);
      nanos += static_cast<int64_t>(Nanos(CLOCK_THREAD_CPUTIME_ID) - start);
      gate.arrive_and_wait();
      gate.arrive_and_wait();
    });
  }
  gate.arrive_and_wait();
  gate.arrive_and_wait();
  printf("%f %ld\n", static_cast<double>(nanos) / kPairs, AnonymousBytes());
  gate.arrive_and_wait();
}

void Handover() {
  constexpr int kRounds = 300;
  std::vector<void*> blocks(10'000);
  std::barrier gate(2);
  const double start = Nanos(CLOCK_PROCESS_CPUTIME_ID);
  std::thread consumer([&] {
    for (int round = 0; round < kRounds; ++round) {
      gate.arrive_and_wait();
      for (void* block : blocks) free(block);
      gate.arrive_and_wait();
    }
  });
  for (int round = 0; round < kRounds; ++round) {
    for (void*& block : blocks) block = malloc(64);
    gate.arrive_and_wait();
    gate.arrive_and_wait();
  }
  consumer.join();
  printf("%f\n", (Nanos(CLOCK_PROCESS_CPUTIME_ID) - start) / kRounds /
                     static_cast<double>(blocks.size()));
}

void Heap(int64_t gib) {
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): held on purpose.
  for (int64_t i = 0; i < gib * 1024; ++i) Escape(malloc(1 << 20));
  // Frees at many addresses, as a real program's are.
  std::vector<void*> blocks(100'000);
  double best = 1e9;
  for (int round = 0; round < 30; ++round) {
    const double start = Nanos(CLOCK_THREAD_CPUTIME_ID);
    for (void*& block : blocks) block = malloc(64);
    for (void* block : blocks) free(block);
    best = std::min(best, Nanos(CLOCK_THREAD_CPUTIME_ID) - start);
  }
  printf("%f\n", best / static_cast<double>(blocks.size()));
  fflush(stdout);
  getchar();
}

void Stacks(int64_t count) {
  for (int64_t path = 0; path < count; ++path) {
    CallThrough(path, 28, [] { Escape(malloc(8192)); });
  }
}

void Shards(int64_t count) {
  constexpr int64_t kStride = 7919;
  static std::vector<void*> blocks(count);
  for (void*& block : blocks) block = malloc(24);
  for (int64_t i = 0; i < count / 2; ++i) {
    free(blocks[i * kStride % (count / 2) * 2]);
  }
}

void RefuseThreads() {
  sock_filter filter[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                          BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 1),
                          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EAGAIN),
                          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program = {std::size(filter), filter};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    abort();
  }
}

// The exec fails, so that the kernel's freeing of the heap does not count in.
void TimeCall(std::string_view call) {
  if (call == "raise-without-threads") RefuseThreads();
  if (!call.starts_with("raise")) getchar();
  const double start = Nanos(CLOCK_MONOTONIC);
  if (call.starts_with("raise")) raise(SIGUSR2);
  if (call == "setuid" && setuid(getuid()) != 0) abort();
  if (call == "exec") execl("/", "/", nullptr);
  printf("%f\n", Nanos(CLOCK_MONOTONIC) - start);
}

void TimePauses(std::string_view call) {
  puts("ready");
  fflush(stdout);
  if (!call.empty()) return TimeCall(call);
  double longest = 0;
  for (pollfd input = {STDIN_FILENO, POLLIN, 0}; true;) {
    const double start = Nanos(CLOCK_MONOTONIC);
    free(Escape(malloc(8192)));
    if (poll(&input, 1, 0) > 0) break;
    longest = std::max(longest, Nanos(CLOCK_MONOTONIC) - start);
  }
  printf("%f\n", longest);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view name = argc > 1 ? argv[1] : "";
  const int64_t count = argc > 2 ? strtol(argv[2], nullptr, 10) : 1;
  const std::string_view call = argc > 3 ? argv[3] : "";
  if (name == "pairs") {
    Pairs(count);
  } else if (name == "threads") {
    Threads(count);
  } else if (name == "handover") {
    Handover();
  } else if (name == "heap") {
    Heap(count);
  } else if (name == "stacks") {
    Stacks(count);
    TimePauses(call);
  } else if (name == "shards") {
    Shards(count);
    TimePauses(call);
  } else {
    return 2;
  }
}
