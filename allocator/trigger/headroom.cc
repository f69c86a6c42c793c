#include "allocator/trigger/headroom.h"

#include <errno.h>
#include <sys/file.h>

#include <algorithm>
#include <optional>

#include "allocator/memory/cgroup.h"
#include "allocator/memory/lazy_free.h"
#include "allocator/memory/residency.h"
#include "allocator/snapshot/disk_budget.h"
#include "allocator/threads/own_threads.h"
#include "allocator/threads/wait_limit.h"
#include "base/clock.h"
#include "base/pages.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

// With room for so many snapshots, nobody need wait.
constexpr uint64_t kAmpleSnapshots = 32;
constexpr uint64_t kRetryMillis = 4;

// A crowd of waiting writers would itself take memory, so of those that nobody
// asked for, only a process that may be filling the cgroup waits.
uint64_t PatienceMillis(schema::Reason reason, const CgroupFigures& cgroup) {
  if (!IsAutomatic(reason)) return 5000;
  return ResidentBytesNow() >= cgroup.anonymous / 10 ? 1000 : 0;
}

}  // namespace

uint64_t SnapshotBytes() { return (uint64_t{2} << 20) + MappedBytes() / 2; }

SnapshotTurn::SnapshotTurn(schema::Reason reason) {
  CgroupReader reader;
  const uint64_t start = MonotonicMillis();
  for (bool my_turn = false;;) {
    std::optional<CgroupFigures> cgroup = reader.Read(ProcPath("").view());
    if (cgroup && cgroup->limit) ConfirmLazyFree(*cgroup);
    granted_ = !cgroup || Headroom(*cgroup) >=
                              SnapshotBytes() * (my_turn ? 1 : kAmpleSnapshots);
    if (granted_ || my_turn) return;
    if (!lock_) lock_ = OpenIn(reader.binding_folder(), "memory.stat");
    // Where it cannot be locked at all, every process has its turn.
    my_turn = Syscall(SYS_flock, lock_.fd(), LOCK_EX | LOCK_NB) != -EWOULDBLOCK;
    if (my_turn) continue;
    if (MonotonicMillis() >= start + PatienceMillis(reason, *cgroup) ||
        IsOutOfTime() || !Rest(kRetryMillis)) {
      return;
    }
    AddToWait(kRetryMillis * kNanosPerMilli);
  }
}

// A child that shares the descriptor would otherwise keep the lock.
SnapshotTurn::~SnapshotTurn() {
  if (lock_) Syscall(SYS_flock, lock_.fd(), LOCK_UN);
}

}  // namespace heldmem
