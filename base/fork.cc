#include "base/fork.h"

#include <pthread.h>

#include <atomic>
#include <cstring>

#include "base/syscall.h"

namespace heldmem {
namespace {

constexpr int kMadviseWipeOnFork = 18;

struct alignas(kPageSize) WipedPage {
  // Both are zero until this process first asks; racing threads agree on them.
  std::atomic<uint16_t> epoch;
  std::atomic<int> pid;
  alignas(64) char process_local[internal::kProcessLocalBytes];
};

constinit WipedPage page = {};

// Inherited by children, so that each epoch exceeds those of its ancestors.
std::atomic<uint16_t> latest_epoch = 0;

void (*child_callback)() = nullptr;

// The thread that is between the prepare handler and its counterpart, or 0.
std::atomic<uintptr_t> forking_thread = 0;

// The same, without the race between two threads that fork. A bare thread
// cannot read it.
constinit thread_local bool inside_fork = false;

void MarkFork(bool inside) {
  inside_fork = inside;
  forking_thread = inside ? ThreadPointer() : 0;
}

[[gnu::noinline]] uint16_t StartEpoch() {
  page.pid.store(ProcessId(), std::memory_order_relaxed);
  uint16_t fresh = 0;
  while (fresh == 0) fresh = latest_epoch.fetch_add(1) + 1;
  uint16_t current = 0;
  return page.epoch.compare_exchange_strong(current, fresh) ? fresh : current;
}

// Does what the kernel should have done, if it has not.
void WipeIfInherited() {
  if (!BorrowsParentMemory()) return;
  memset(page.process_local, 0, sizeof page.process_local);
  page.epoch.store(0, std::memory_order_release);
}

void AfterForkInChild() {
  WipeIfInherited();
  MarkFork(false);
  ForkEpoch();
  child_callback();
}

}  // namespace

void WatchForks(void (*in_child)()) {
  child_callback = in_child;
  ForkEpoch();
  Syscall(SYS_madvise, &page, sizeof page, kMadviseWipeOnFork);
  pthread_atfork([] { MarkFork(true); }, [] { MarkFork(false); },
                 AfterForkInChild);
}

uint16_t ForkEpoch() {
  const uint16_t epoch = page.epoch.load(std::memory_order_acquire);
  return epoch != 0 ? epoch : StartEpoch();
}

void NoticeForkEarly() {
  if (forking_thread == ThreadPointer()) WipeIfInherited();
}

bool IsInsideFork() { return inside_fork; }

bool BorrowsParentMemory() {
  ForkEpoch();
  return page.pid.load(std::memory_order_relaxed) != ProcessId();
}

void* internal::ProcessLocalBytes() { return page.process_local; }

}  // namespace heldmem
