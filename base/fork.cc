#include "base/fork.h"

#include <algorithm>
#include <atomic>
#include <span>

#include "base/check.h"
#include "base/clock.h"
#include "platform/cpu.h"
#include "platform/libc.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

constexpr int kMadviseWipeOnFork = 18;

// All zero until this process first asks. `epoch` publishes the rest, on which
// racing threads agree.
struct Identity {
  std::atomic<uint16_t> epoch;
  std::atomic<int> pid;
  std::atomic<uint64_t> wall_nanos, monotonic_nanos;
  std::atomic<uint64_t> first_birth_millis;  // 0 unless it was forked.
};
constinit ProcessLocal<Identity> identity;

// For a kernel that cannot wipe them. Written at start-up.
constinit std::span<char> wiped[4];
size_t wiped_count = 0;

// Inherited by children, so that each epoch exceeds those of its ancestors.
std::atomic<uint16_t> latest_epoch = 0;
// Inherited too. They order nothing.
std::atomic<uint64_t> family_wall_nanos = 0, latest_first_birth_millis = 0;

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
  identity->pid.store(ProcessId(), std::memory_order_relaxed);
  uint64_t no_wall = 0, no_monotonic = 0;
  identity->wall_nanos.compare_exchange_strong(no_wall, WallNanos());
  identity->monotonic_nanos.compare_exchange_strong(no_monotonic,
                                                    MonotonicNanos());
  uint64_t family = 0, no_birth = 0;
  if (!family_wall_nanos.compare_exchange_strong(family,
                                                 identity->wall_nanos) &&
      family != identity->wall_nanos &&
      identity->first_birth_millis.compare_exchange_strong(
          no_birth,
          std::max<uint64_t>(CoarseMillis(), latest_first_birth_millis) + 1)) {
    latest_first_birth_millis = identity->first_birth_millis.load();
  }
  uint16_t fresh = 0;
  while (fresh == 0) fresh = latest_epoch.fetch_add(1) + 1;
  uint16_t current = 0;
  return identity->epoch.compare_exchange_strong(current, fresh) ? fresh
                                                                 : current;
}

// Does what the kernel should have done, if it has not.
void WipeIfInherited() {
  if (!BorrowsParentMemory()) return;
  for (const std::span<char> pages : std::span(wiped, wiped_count)) {
    std::ranges::fill(pages, 0);
  }
}

void AfterForkInChild() {
  WipeIfInherited();
  ForkEpoch();
  child_callback();
  MarkFork(false);
}

}  // namespace

void WatchForks(void (*in_child)()) {
  child_callback = in_child;
  ForkEpoch();
  identity.WipeInChildren();
  ThisLibc().at_fork([] { MarkFork(true); }, [] { MarkFork(false); },
                     AfterForkInChild);
}

uint16_t ForkEpoch() {
  const uint16_t epoch = identity->epoch.load(std::memory_order_acquire);
  return epoch != 0 ? epoch : StartEpoch();
}

ProcessStart ThisProcessStart() {
  ForkEpoch();
  return {identity->wall_nanos, identity->monotonic_nanos, family_wall_nanos};
}

void RestartProcessClock() {
  ForkEpoch();
  family_wall_nanos = identity->wall_nanos = WallNanos();
  identity->monotonic_nanos = MonotonicNanos();
}

uint64_t BirthMillis() {
  ForkEpoch();
  return std::max<uint64_t>(CoarseMillis(), identity->first_birth_millis);
}

uint64_t FirstOwnBirthMillis() {
  ForkEpoch();
  return identity->first_birth_millis;
}

void NoticeForkEarly() {
  if (forking_thread == ThreadPointer()) WipeIfInherited();
}

bool IsInsideFork() { return inside_fork; }

bool BorrowsParentMemory() {
  ForkEpoch();
  return identity->pid.load(std::memory_order_relaxed) != ProcessId();
}

void WipeInChildren(void* pages, size_t size) {
  if (std::ranges::count(wiped, pages, &std::span<char>::data) > 0) return;
  HELDMEM_CHECK(wiped_count < std::size(wiped));
  wiped[wiped_count++] = {static_cast<char*>(pages), size};
  Syscall(SYS_madvise, pages, size, kMadviseWipeOnFork);
}

}  // namespace heldmem
