#include "reports/findings/worker_findings.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/suspects.h"
#include "reports/findings/facts.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// Pages of its parent's that `worker` has its own copies of.
uint64_t SharingLostBy(const Member& worker, const Snapshot& snapshot,
                       const Member& parent) {
  uint64_t copied = 0, inherited = 0, made = worker.own_held;
  for (const Stack& stack : snapshot.stacks) {
    copied += stack.copied.bytes;
    inherited += InheritedOf(stack).bytes;
    made += stack.mapped.bytes;
  }
  // Without the page map, it is what the worker has not made itself.
  if (const Ledger ledger = snapshot.ledger.value_or(Ledger());
      !ledger.knows_copies) {
    made += ledger.malloc_free + ledger.stacks + ledger.profiler;
    copied =
        std::min(inherited, worker.unshared - std::min(worker.unshared, made));
  }
  // A page that the parent never touched was never shared.
  const uint64_t shared =
      worker.resident - std::min(worker.resident, worker.unshared);
  return std::min(copied, parent.resident - std::min(parent.resident, shared));
}

void NameCopiedSite(const Snapshot& sum, Finding& finding) {
  const Profile profile = BuildProfile(sum, &Stack::copied);
  const Holders holders =
      GroupHolders(profile, JvmPurposes(profile.traces.size()));
  if (holders.all.empty()) return;
  const Holder& most = holders.all.front();
  finding.name = most.name;
  for (const uint32_t frame : profile.traces[most.traces.front()].frames) {
    finding.frames.emplace_back(profile.frames[frame].name);
  }
  finding.evidence = fmt::format("{} allocated {} of those pages.", most.name,
                                 Percent(most.held.bytes, profile.total.bytes));
}

bool RunsPython(const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.mappings, [&](const Mapping& mapping) {
    return ContainsAny(snapshot.strings[mapping.path], {"python"});
  });
}

}  // namespace

std::optional<Finding> FindCopyOnWrite(
    const Service& service, const std::vector<const Snapshot*>& snapshots,
    const Snapshot& sum) {
  Finding finding = {VerdictKind::kOutsideMalloc, Cause::kCopyOnWrite, ""};
  for (size_t i = 0; i < snapshots.size(); ++i) {
    const Member& worker = service.members[i];
    const auto parent =
        std::ranges::find(service.members, worker.parent_pid, &Member::pid);
    if (snapshots[i] == nullptr || !worker.IsRunning() ||
        parent == service.members.end()) {
      continue;
    }
    // Any worker writes to a few.
    if (const uint64_t lost = SharingLostBy(worker, *snapshots[i], *parent);
        lost >= 2 * kMiB) {
      finding.bytes += lost;
      finding.pids.push_back(worker.pid);
    }
  }
  if (finding.bytes < std::max(kLeastFinding, service.pss / 5)) {
    return std::nullopt;
  }
  finding.text = fmt::format(
      "Copy on write: {} no longer {} about {} of what {} inherited, {} of the "
      "service's memory.",
      FormatCount(finding.pids.size(), "worker"),
      finding.pids.size() == 1 ? "shares" : "share", FormatSize(finding.bytes),
      finding.pids.size() == 1 ? "it" : "they",
      Percent(std::min(finding.bytes, service.pss), service.pss));
  NameCopiedSite(sum, finding);
  finding.next_step = Sentences(
      {"One write copies a whole page. Keep counters and locks apart from that "
       "data, or put it in a shared mapping.",
       RunsPython(sum)
           ? "Python writes to each object that it reads or collects: call "
             "gc.freeze() before the fork, and keep large tables in arrays."
           : ""});
  return finding;
}

std::optional<Finding> FindProcessPile(const Service& service) {
  constexpr double kLeastProcesses = 10;
  std::map<std::pair<uint32_t, std::string>, std::vector<const Member*>> broods;
  for (const Member& member : service.members) {
    if (member.IsRunning()) {
      broods[{member.parent_pid, member.program}].push_back(&member);
    }
  }
  for (const auto& [key, children] : broods) {
    const auto parent =
        std::ranges::find(service.members, key.first, &Member::pid);
    if (parent == service.members.end()) continue;
    Survivors survivors;
    for (const Member* child : children) {
      survivors.cohorts.push_back({child->age_millis, 1, 1});
    }
    const std::optional<Growth> growth =
        FindGrowth(survivors, {.uptime_millis = parent->age_millis});
    // Workers that are recycled have every age too, up to that of recycling.
    if (!growth || growth->gained() < kLeastProcesses ||
        (parent->has_reaped &&
         growth->observed_millis < parent->age_millis / 4 * 3)) {
      continue;
    }
    Finding finding = {
        .kind = VerdictKind::kLeak,
        .cause = Cause::kProcesses,
        .text = fmt::format("Likely leak: {} (pid {}) has {} of {} running, "
                            "and has gained {} {}.",
                            parent->program, parent->pid,
                            FormatCount(children.size(), "process"), key.second,
                            FormatCountRate(growth->bytes_per_milli),
                            Since(growth->observed_millis, parent->age_millis)),
        .next_step = "Find what they are waiting for, or bound their number.",
        .name = parent->program,
        .confidence = growth->confidence};
    for (const Member* child : children) {
      finding.bytes += child->pss;
      finding.pids.push_back(child->pid);
    }
    finding.evidence = fmt::format("They take {}.", FormatSize(finding.bytes));
    finding.bytes_per_milli =
        growth->bytes_per_milli * Ratio(finding.bytes, children.size());
    return finding;
  }
  return std::nullopt;
}

}  // namespace heldmem::reports
