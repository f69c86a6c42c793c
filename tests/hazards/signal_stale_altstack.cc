// A program that expects no signal may give up the memory of its alternate
// stack and leave it enabled. Nothing is then written there.
#include "hazard.h"

#include <sys/syscall.h>

namespace {

constexpr size_t kSize = 32 * KIB;

void Enable(void* start) {
  const stack_t stack = {.ss_sp = start, .ss_flags = 0, .ss_size = kSize};
  MUST(sigaltstack(&stack, nullptr) == 0);
}

bool IsEnabled() {
  stack_t stack;
  MUST(sigaltstack(nullptr, &stack) == 0);
  return (stack.ss_flags & SS_DISABLE) == 0;
}

void AwaitAlarms() { usleep(70'000); }

// `size` is that of the block that was just freed, which it gets again.
void ExpectUntouched(size_t size) {
  void* reused = filled_block(size, 0x5a);
  signal(SIGUSR2, SIG_IGN);
  kill(getpid(), SIGUSR2);
  AwaitAlarms();
  check_and_free(reused, size, 0x5a);
}

void InBlock(size_t size, size_t lead) {
  char* block = static_cast<char*>(malloc(size));
  Enable(block + lead);
  free(block);
  ExpectUntouched(size);
}

void InArray() {
  char* array = new char[kSize];
  const stack_t stack = {.ss_sp = array, .ss_flags = 0, .ss_size = kSize};
  MUST(syscall(SYS_sigaltstack, &stack, nullptr) == 0);
  delete[] array;
  ExpectUntouched(kSize);
}

void InResizedBlock(size_t size) {
  char* block = static_cast<char*>(malloc(size));
  void* neighbour = malloc(size);
  Enable(block + size - kSize);
  MUST(realloc(block, IMPOSSIBLE_SIZE) == nullptr && IsEnabled());
  void* moved = realloc(block, 64 * MIB);
  ExpectUntouched(size);
  free(moved);
  free(neighbour);
}

void InMapping() {
  const size_t size = 2 * page_size() + kSize;
  char* mapping = static_cast<char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  Enable(mapping + size - kSize);
  MUST(munmap(mapping, page_size()) == 0 && IsEnabled());
  MUST(munmap(mapping, size) == 0);
  ExpectUntouched(1);
}

[[gnu::noinline]] void EnableLocal() {
  char local[kSize];
  Enable(local);
}

[[gnu::noinline]] void WaitBeneath() {
  char local[2 * kSize];
  memset(local, 0x5a, sizeof local);
  AwaitAlarms();
  CHECK(is_filled(local, 0x5a, sizeof local), "a live frame was overwritten");
}

void AmongOtherBlocks() {
  void* others[16];
  for (size_t i = 0; i < COUNT(others); ++i) {
    others[i] = malloc(i < 8 ? 200 : kSize);
    if (i == 7) Enable(malloc(kSize));
  }
  for (void* other : others) free(other);
  churn(256);
  CHECK(IsEnabled(), "a stack that is in use was disabled");
}

void (*const kWays[])() = {
    [] { InBlock(kSize, 0); },
    [] { InBlock(kSize + 8 * KIB, 16); },
    [] { InBlock(kSize + 8 * KIB, 8 * KIB); },
    [] { InBlock(16 * MIB, 8 * MIB); },
    InArray,
    [] { InResizedBlock(kSize); },
    [] { InResizedBlock(16 * MIB); },
    InMapping,
    [] { EnableLocal(), WaitBeneath(); },
    AmongOtherBlocks,
};

}  // namespace

int main() {
  in_children(COUNT(kWays), [](int way) { kWays[way](); }, "a child");
}
