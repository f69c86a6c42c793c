// Finds that the container's socket buffers keep growing, or fill it.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {

std::optional<Finding> FindSockets(const Facts& facts) {
  const Snapshot& snapshot = facts.snapshot;
  if (!snapshot.cgroup) return std::nullopt;
  const uint64_t bytes = snapshot.cgroup->sockets;
  const std::string state =
      fmt::format("the container has {} in socket buffers", FormatSize(bytes));
  Finding finding = {VerdictKind::kOutsideMalloc, Cause::kSockets,
                     "Outside malloc: " + state + "."};
  if (const std::optional<Growth> rise =
          facts.ContainerRise(CgroupSeriesOf(snapshot, &Cgroup::sockets))) {
    finding =
        Leak(facts, Cause::kSockets, *rise,
             state + " and has gained " + FormatRate(rise->bytes_per_milli));
  } else if (!facts.FillsContainer(bytes)) {
    return std::nullopt;
  }
  finding.bytes = bytes;
  if (KnowsFiles(snapshot)) {
    finding.evidence =
        fmt::format("This process has {}{}.", HedgeForFiles(snapshot),
                    FormatCount(snapshot.process.sockets, "socket"));
  }
  finding.next_step =
      "`ss -m` shows the queues. Close the connections that are done with, and "
      "stop sending to peers that do not read.";
  return finding;
}

}  // namespace heldmem::reports
