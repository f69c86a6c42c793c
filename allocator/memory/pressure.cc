#include "allocator/memory/pressure.h"

#include <algorithm>

#include "allocator/memory/status.h"
#include "base/clock.h"

namespace heldmem {

std::optional<OwnPages> PressureReader::CountIfNear(std::string_view proc,
                                                    uint64_t resident,
                                                    schema::Limit at_most,
                                                    uint64_t claimed) {
  if (!at_most.IsNear() || claimed <= at_most.bytes / 256) return std::nullopt;
  constexpr uint64_t kRecentMillis = 1000;
  const auto moved = [&](uint64_t now, uint64_t then) {
    return std::max(now, then) - std::min(now, then) > at_most.bytes / 32;
  };
  if (CoarseMillis() >= recount_millis_ ||
      moved(at_most.used, used_at_count_) ||
      moved(claimed, claimed_at_count_)) {
    own_pages_ = CountOwnPages(proc, resident);
    recount_millis_ = CoarseMillis() + kRecentMillis;
    used_at_count_ = at_most.used;
    claimed_at_count_ = claimed;
  }
  return own_pages_;
}

// Version 1 does not say how much of its kernel memory is cache. What it has
// gained while the machine's caches have not, probably is none. Once that is a
// good part, so probably is what it gained before the first reading.
uint64_t PressureReader::UncertainKernelBytes(const CgroupFigures& cgroup) {
  if (!cgroup.kernel || !cgroup.machine_reclaimable) return 0;
  const auto lead =
      static_cast<int64_t>(*cgroup.kernel - *cgroup.machine_reclaimable);
  least_kernel_lead_ = std::min(lead, least_kernel_lead_.value_or(lead));
  const uint64_t gained = lead - *least_kernel_lead_;
  return gained > *cgroup.kernel / 8 ? *cgroup.kernel : gained;
}

void PressureReader::ApplyCgroup(std::string_view proc, CgroupFigures cgroup,
                                 uint64_t resident, uint64_t anonymous,
                                 Pressure& pressure) {
  pressure.all_processes = cgroup.anonymous;
  // The kernel's breakdown can be 2 s old, above all an ancestor's. Its total
  // and the process's own figures are current.
  const uint64_t at_least = std::min(anonymous, cgroup.usage);
  const uint64_t in_parts =
      cgroup.anonymous + cgroup.tmpfs + Unswappable(cgroup);
  cgroup.anonymous += at_least - std::min(at_least, in_parts);

  const schema::Limit listed = NextLimit(cgroup).value_or(schema::Limit());
  const uint64_t kernel = UncertainKernelBytes(cgroup);
  const std::optional<OwnPages> own = CountIfNear(
      proc, resident, {listed.bytes, listed.used + kernel + cgroup.lazy_free},
      cgroup.lazy_free);
  if (own) own->Correct(cgroup);
  const uint64_t surely_free =
      std::min(cgroup.lazy_free, own.value_or(OwnPages()).lazy_free);
  pressure.uncertain = cgroup.lazy_free - surely_free + kernel;

  const schema::Limit limit = NextLimit(cgroup).value_or(listed);
  pressure.limit = limit.bytes;
  pressure.kills = !limit.throttles;
  pressure.used = limit.used;
}

std::optional<Pressure> PressureReader::Read(std::string_view proc,
                                             uint64_t chosen_limit,
                                             std::string_view machine) {
  Pressure pressure = {};
  std::optional<CgroupFigures> cgroup;
  if (chosen_limit == 0) {
    cgroup = cgroup_.Read(proc, machine);
    if (!cgroup || !NextLimit(*cgroup)) return std::nullopt;
  }

  const ProcessStatus status = ReadStatus(proc);
  const uint64_t resident = status.resident, anonymous = status.anonymous;
  if (resident == 0) return std::nullopt;
  pressure.threads = status.threads;
  pressure.own = resident - std::min(resident, status.files);
  pressure.untouched =
      status.writable - std::min(status.writable, pressure.own);

  if (cgroup) {
    ApplyCgroup(proc, *cgroup, resident, anonymous, pressure);
    return pressure;
  }
  const std::optional<OwnPages> own =
      CountIfNear(proc, resident, {chosen_limit, pressure.own}, pressure.own);
  pressure.limit = chosen_limit;
  pressure.all_processes = pressure.own;
  pressure.used =
      pressure.own - std::min(pressure.own, own.value_or(OwnPages()).lazy_free);
  return pressure;
}

}  // namespace heldmem
