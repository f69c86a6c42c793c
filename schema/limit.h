// What a cgroup's figures mean for its limit. The library takes snapshots by
// this and the command judges them by it, so that the two agree.

#ifndef HELDMEM_SCHEMA_LIMIT_H_
#define HELDMEM_SCHEMA_LIMIT_H_

#include <algorithm>
#include <cstdint>
#include <optional>

#include "schema/figures.h"

namespace heldmem::schema {

// The share of a limit from which use is near it: the first snapshot level.
inline constexpr uint64_t kNearPerMille = 800;

struct Limit {
  uint64_t bytes;  // Where the kill or the throttling comes, swap included.
  uint64_t used;   // What counts against it and cannot be reclaimed.
  bool throttles = false;  // It is memory.high, which does not kill.

  bool IsNear() const { return used >= bytes / 1000 * kNearPerMille; }
  uint64_t Room() const { return bytes - std::min(bytes, used); }
};

// What the kernel can neither drop nor swap out. Its own memory is left out
// where it does not say how much of that is cache. Version 1 does not hold
// sockets against the limit.
template <typename Storage>
uint64_t Unswappable(const Cgroup<Storage>& cgroup) {
  const uint64_t kernel = cgroup.kernel.value_or(0);
  return kernel - std::min(kernel, cgroup.kernel_reclaimable.value_or(kernel)) +
         (cgroup.version == 1 ? 0 : cgroup.sockets) + cgroup.hugetlb;
}

// What the kernel cannot drop, whether it is in memory or in swap.
template <typename Storage>
uint64_t Unreclaimable(const Cgroup<Storage>& cgroup) {
  return cgroup.anonymous - std::min(cgroup.anonymous, cgroup.lazy_free) +
         cgroup.tmpfs + cgroup.swap + Unswappable(cgroup);
}

// For a cgroup that may have `memory` bytes in memory.
template <typename Storage>
Limit LimitWithSwap(const Cgroup<Storage>& cgroup, uint64_t memory) {
  // Capped so that the sum cannot wrap.
  constexpr uint64_t kMost = uint64_t{1} << 62;
  const Limit all = {
      std::min(memory, kMost) + cgroup.swap + std::min(cgroup.swap_room, kMost),
      Unreclaimable(cgroup)};
  // Swap is no help against what cannot go there.
  const Limit in_memory = {memory, Unswappable(cgroup)};
  return in_memory.used > memory / 2 && in_memory.Room() < all.Room()
             ? in_memory
             : all;
}

template <typename Storage>
std::optional<Limit> KillLimit(const Cgroup<Storage>& cgroup) {
  if (!cgroup.limit) return std::nullopt;
  return LimitWithSwap(cgroup, *cgroup.limit);
}

// The throttling, until use has got past it and near the kill.
template <typename Storage>
std::optional<Limit> NextLimit(const Cgroup<Storage>& cgroup) {
  const std::optional<Limit> kill = KillLimit(cgroup);
  if (!cgroup.high || (kill && cgroup.high >= cgroup.limit)) return kill;
  Limit high = LimitWithSwap(cgroup, *cgroup.high);
  high.throttles = true;
  return kill && kill->IsNear() && high.Room() == 0 ? kill : high;
}

}  // namespace heldmem::schema

#endif  // HELDMEM_SCHEMA_LIMIT_H_
