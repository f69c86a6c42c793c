// Finds that the kernel's own memory for the container keeps growing, or fills
// it: the buffers of pipes and local sockets, above all.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// About the most that the kernel keeps for each.
constexpr uint64_t kTaskBytes = 32 << 10;
constexpr uint64_t kCachedBytesPerByte = 24;

uint64_t Kept(const Cgroup& cgroup) {
  const uint64_t kernel = cgroup.kernel.value_or(0);
  return kernel -
         std::min(kernel, cgroup.kernel_reclaimable.value_or(
                              cgroup.page_cache / kCachedBytesPerByte));
}

// Less what follows from growth that has a finding of its own.
std::optional<uint64_t> KeptForItself(const TimelinePoint& point) {
  if (!point.cgroup) return std::nullopt;
  const uint64_t kept = Kept(*point.cgroup);
  return kept - std::min(kept, point.page_tables + kTaskBytes * point.threads);
}

}  // namespace

std::optional<Finding> FindKernelMemory(const Facts& facts) {
  const Snapshot& snapshot = facts.snapshot;
  if (!snapshot.cgroup) return std::nullopt;
  const uint64_t bytes = Kept(*snapshot.cgroup);
  std::optional<Growth> rise =
      facts.ContainerRise(SeriesOf(snapshot, KeptForItself));
  const Makers zombies(snapshot, facts.holders, {{ResourceKind::kZombie}});
  if (rise && Real(zombies.holders().profile.total.objects * kTaskBytes) >
                  rise->gained()) {
    rise.reset();
  }
  if (!rise && !facts.FillsContainer(bytes)) return std::nullopt;

  const Series descriptors = SeriesOf(snapshot, &TimelinePoint::descriptors);
  const uint64_t open = descriptors.empty() ? 0 : descriptors.back().held.bytes;
  constexpr double kSome = 16;
  const double opened = GainWithin(
      descriptors, rise ? rise->observed_millis : UptimeMillis(snapshot));
  const bool by_descriptors = (rise ? opened : Real(open)) >= kSome;
  const bool by_sockets = by_descriptors && snapshot.process.sockets > open / 2;
  const Cause cause = by_sockets ? Cause::kSockets : Cause::kKernel;

  std::string state =
      fmt::format("the kernel keeps {} for the container", FormatSize(bytes));
  Finding finding = {VerdictKind::kOutsideMalloc, cause,
                     "Outside malloc: " + state + "."};
  if (rise) {
    state += " and has gained " + FormatRate(rise->bytes_per_milli);
    finding = Leak(facts, cause, *rise, state);
  }
  if (by_descriptors) {
    finding.evidence =
        "This process has " +
        (by_sockets ? std::string(HedgeForFiles(snapshot)) +
                          FormatCount(snapshot.process.sockets, "socket")
                    : FormatCount(open, "descriptor")) +
        " open.";
    finding.next_step =
        "`ls -l /proc/PID/fd` lists them. Close those that are done with: "
        "each keeps what is queued in it.";
  } else if (snapshot.cgroup->kernel_reclaimable) {
    finding.next_step =
        "The cgroup's memory.stat has its parts. Look for full pipes and "
        "queues, inotify watches, and other processes.";
  } else {
    finding = {VerdictKind::kUnknown, Cause::kFiguresMissing,
               "No verdict: " + state + ".",
               "Version 1 of cgroups does not say whether that is a cache of "
               "file names, which it would drop.",
               "See whether it falls when the container reaches its limit."};
  }
  finding.bytes = bytes;
  return finding;
}

}  // namespace heldmem::reports
