// Finds that memfds, tmpfs files or System V segments pile up, or fill the
// container. They count against its limit whether they are mapped or not.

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

constexpr char kLookForFiles[] =
    "Look for files in /dev/shm and in memory-backed volumes, and at `ipcs "
    "-m`.";

struct SharedWords {
  std::string_view noun;
  std::string_view step;
};

SharedWords WordsFor(ResourceKind kind) {
  switch (kind) {
    case ResourceKind::kMemfd:
      return {"memfd", "Close each one when its work is done."};
    case ResourceKind::kSystemVSegment:
      return {
          "System V segment",
          "Remove each one with shmctl(IPC_RMID): they outlive the process."};
    case ResourceKind::kSharedMapping:
      return {"shared mapping",
              "Unmap each one: closing its file does not free it."};
    default:
      return {"tmpfs file",
              "Unlink and close them, or write to a disk: files in tmpfs are "
              "memory."};
  }
}

std::optional<Finding> FindOwnShared(const Facts& facts) {
  const PileSearch searches[] = {
      {.selection = {{ResourceKind::kTmpfsFile, ResourceKind::kMemfd,
                      ResourceKind::kSystemVSegment}},
       .least_gain = facts.least_leak(),
       .total = SeriesOf(facts.snapshot, &TimelinePoint::shared_files),
       // It leaves out the files whose making was not seen.
       .total_can_refute = false,
       .total_is_enough = true},
      {.selection = {{ResourceKind::kSharedMapping}},
       .least_gain = facts.least_leak(),
       .total = SeriesOf(facts.snapshot, &TimelinePoint::shared)}};
  for (const PileSearch& search : searches) {
    const std::optional<Pile> pile = FindPile(facts, search);
    if (!pile) continue;
    const SharedWords words = WordsFor(pile->kind);
    Finding finding =
        Leak(facts, Cause::kSharedMemory, *pile, /*by_count=*/false,
             fmt::format("{} holds {}{} in {}", MakerOf(*pile),
                         pile->kind == ResourceKind::kSharedMapping
                             ? ""
                             : HedgeForFiles(facts.snapshot),
                         FormatSize(pile->bytes),
                         FormatCount(pile->count, words.noun)));
    if (!pile->example.empty()) {
      finding.evidence = fmt::format("One is {}.", pile->example);
    }
    finding.next_step = words.step;
    return finding;
  }
  return std::nullopt;
}

// What this process has mapped is part of its own memory, as is a Java heap.
Series UnmappedTmpfs(const Snapshot& snapshot) {
  return SeriesOf(snapshot, [&](const TimelinePoint& point) {
    const uint64_t own = std::max(point.shared, HeapInTmpfs(snapshot, point));
    return point.cgroup ? std::optional(point.cgroup->tmpfs -
                                        std::min(point.cgroup->tmpfs, own))
                        : std::nullopt;
  });
}

}  // namespace

std::optional<Finding> FindSharedMemory(const Facts& facts) {
  if (std::optional<Finding> own = FindOwnShared(facts)) return own;
  if (!facts.snapshot.cgroup) return std::nullopt;
  Cgroup cgroup = *facts.snapshot.cgroup;
  cgroup.tmpfs -= std::min(cgroup.tmpfs, HeapInTmpfs(facts.snapshot));
  Finding finding = {
      VerdictKind::kOutsideMalloc, Cause::kSharedMemory,
      fmt::format("Outside malloc: {} of the container's {} is tmpfs or "
                  "shared memory.",
                  FormatSize(cgroup.tmpfs), FormatSize(cgroup.usage))};
  if (const std::optional<Growth> rise =
          facts.ContainerRise(UnmappedTmpfs(facts.snapshot))) {
    finding = Leak(facts, Cause::kSharedMemory, *rise,
                   fmt::format("the container has {} in tmpfs or shared memory "
                               "and has gained {}",
                               FormatSize(cgroup.tmpfs),
                               FormatRate(rise->bytes_per_milli)));
  } else if (!facts.FillsContainer(cgroup.tmpfs)) {
    return std::nullopt;
  }
  finding.bytes = cgroup.tmpfs;
  finding.evidence =
      "It counts against the limit, and the kernel cannot drop it.";
  finding.next_step = kLookForFiles;
  const Makers files(facts.snapshot, facts.holders,
                     {{ResourceKind::kTmpfsFile, ResourceKind::kMemfd,
                       ResourceKind::kSystemVSegment}});
  const std::vector<Holder>& makers = files.holders().all;
  if (finding.kind != VerdictKind::kLeak && !makers.empty() &&
      makers.front().held.bytes > cgroup.tmpfs / 2) {
    const Suspect maker = Describe(files.holders(), makers.front());
    if (maker.frames.empty()) return finding;
    NameAfter(maker, finding);
    finding.evidence += fmt::format(" {} made {}{} of it.", maker.name,
                                    HedgeForFiles(facts.snapshot),
                                    FormatSize(maker.held.bytes));
  }
  return finding;
}

}  // namespace heldmem::reports
