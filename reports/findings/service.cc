#include "reports/findings/service.h"

#include <algorithm>
#include <map>
#include <utility>

#include "fmt/format.h"
#include "reports/findings/finders.h"
#include "reports/findings/report.h"
#include "reports/findings/service_verdict.h"
#include "reports/findings/steady.h"
#include "reports/findings/worker_findings.h"
#include "reports/snapshot/merger.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

std::vector<Finding> JudgeMember(const Snapshot& snapshot, Member& member) {
  const Facts facts(snapshot, kNoHistory);
  std::vector<Finding> findings = FindAll(facts);
  // Being near the limit is the service's matter.
  std::erase_if(findings, [](const Finding& each) {
    return each.cause == Cause::kAtLimit;
  });
  member.verdict = findings.empty() ? WhyNotSteady(facts) : findings.front();
  if (!member.verdict) member.verdict = Steady(facts);
  for (const Stack& stack : snapshot.stacks) {
    member.own_held += stack.held.bytes - InheritedOf(stack).bytes;
  }
  for (const Finding& finding : findings) {
    if (finding.kind == VerdictKind::kLeak && member.IsRunning()) {
      member.bytes_per_milli += finding.bytes_per_milli;
    }
  }
  return findings;
}

Snapshot SumOf(const std::vector<const Snapshot*>& snapshots) {
  Merger merger;
  for (const Snapshot* snapshot : snapshots) merger.Add(*snapshot);
  merger.FinishSum();
  Snapshot sum = std::move(merger.merged());
  sum.ledger.reset();  // Its parts would count shared pages many times.
  return sum;
}

// Each worker may be too young, or leak too little, to show it alone.
std::optional<Finding> FindLeakOfAllWorkers(
    const Service& service, const std::vector<const Snapshot*>& snapshots) {
  std::vector<const Snapshot*> workers;
  std::vector<uint32_t> pids;
  for (size_t i = 0; i < snapshots.size(); ++i) {
    const Member& member = service.members[i];
    if (snapshots[i] != nullptr &&
        std::ranges::count(service.members, member.parent_pid, &Member::pid) >
            0) {
      workers.push_back(snapshots[i]);
      pids.push_back(member.pid);
    }
  }
  if (workers.size() < 2) return std::nullopt;
  Snapshot sum = SumOf(workers);
  // The bar for a leak is then that of one process of this size.
  sum.process.instances = 1;
  sum.process.resident_bytes = service.pss;
  std::optional<Finding> leak = FindMallocLeak(Facts(sum, kNoHistory));
  if (!leak) return std::nullopt;
  leak->text.insert(
      leak->text.find(':'),
      fmt::format(" in {} together", FormatCount(workers.size(), "worker")));
  leak->pids = pids;
  return leak;
}

// `latest` has the cgroup's figures.
std::vector<LedgerRow> ChargedParts(const Service& service,
                                    const Snapshot& latest) {
  std::vector<LedgerRow> rows = ContainerRows(latest);
  if (rows.empty()) return rows;
  const Cgroup cgroup = latest.cgroup.value_or(Cgroup());
  uint64_t profiled = 0, others = 0;
  for (const Member& member : service.members) {
    (member.state == Member::State::kUnprofiled ? others : profiled) +=
        member.anonymous_pss.value_or(member.pss);
  }
  // The cgroup's total is current, and its parts may be old.
  uint64_t rest = cgroup.usage;
  const auto take = [&](uint64_t bytes) {
    bytes = std::min(bytes, rest);
    rest -= bytes;
    return bytes;
  };
  const uint64_t lazy = std::min(cgroup.lazy_free, profiled);
  rows.front() = {"profiled", "profiled processes", take(profiled - lazy), true,
                  ""};
  rows.insert(rows.begin() + 1,
              {"not_profiled", "other processes", take(others), true, ""});
  for (LedgerRow& row : std::span(rows).subspan(2)) row.bytes = take(row.bytes);
  rows.push_back({"unexplained", "unexplained", rest, true,
                  "as of processes that cannot be seen from here"});
  return rows;
}

}  // namespace

Service JudgeService(std::vector<Member> members,
                     const std::vector<const Snapshot*>& snapshots,
                     bool is_cgroup, Snapshot& sum) {
  Service service;
  service.members = std::move(members);
  std::vector<std::vector<Finding>> own(snapshots.size());
  std::vector<const Snapshot*> running;
  for (size_t i = 0; i < snapshots.size(); ++i) {
    Member& member = service.members[i];
    service.pss += member.pss;
    service.pss_is_estimate |= member.pss_is_estimate;
    if (snapshots[i] == nullptr) continue;
    own[i] = JudgeMember(*snapshots[i], member);
    if (member.IsRunning()) running.push_back(snapshots[i]);
  }
  if (running.empty()) return service;
  const Snapshot& latest =
      *std::ranges::max(running, {}, &Snapshot::time_nanos);
  sum = SumOf(running);
  sum.process.program = running.front()->process.program;
  sum.process.resident_bytes = service.pss;
  sum.cgroup = latest.cgroup;
  if (is_cgroup) service.charged = ChargedParts(service, latest);

  std::vector<Finding> whole;
  for (const std::optional<Finding>& finding :
       {FindLeakOfAllWorkers(service, snapshots),
        FindCopyOnWrite(service, snapshots, sum), FindProcessPile(service)}) {
    if (finding) whole.push_back(*finding);
  }
  RankServiceFindings(own, std::move(whole), LimitOf(sum), service);
  return service;
}

std::vector<const Member*> LargeAndUnprofiled(const Service& service) {
  constexpr size_t kMost = 10;
  std::vector<const Member*> large;
  for (const Member& member : service.members) {
    if (member.state == Member::State::kUnprofiled &&
        member.pss >=
            std::clamp(service.pss / 20, kLeastFinding, 4 * kLeastFinding)) {
      large.push_back(&member);
    }
  }
  std::ranges::stable_sort(large, std::greater<>(), &Member::pss);
  large.resize(std::min(large.size(), kMost));
  return large;
}

void EstimateShares(const std::vector<const Snapshot*>& snapshots,
                    std::vector<Member>& members) {
  std::map<uint64_t, Member*> oldest;  // By family.
  for (size_t i = 0; i < members.size(); ++i) {
    Member& member = members[i];
    if (snapshots[i] == nullptr || !member.IsRunning() || member.pss > 0) {
      continue;
    }
    const Snapshot& snapshot = *snapshots[i];
    member.resident = ResidentBytes(snapshot).value_or(0);
    member.unshared = std::min(
        member.resident,
        snapshot.ledger.value_or(Ledger()).unshared.value_or(member.resident));
    member.pss_is_estimate = true;
    // Those that could be measured have their part of what is shared already.
    const auto parent =
        std::ranges::find(members, member.parent_pid, &Member::pid);
    const bool is_measured = parent != members.end() && parent->pss > 0 &&
                             !parent->pss_is_estimate &&
                             parent->program == member.program;
    const uint64_t family = snapshot.process.family_start_millis;
    Member& head = *oldest
                        .try_emplace(family == 0 ? i : family,
                                     is_measured ? &*parent : &member)
                        .first->second;
    if (&head != &member) member.pss = member.unshared;
    head.pss =
        std::max({head.pss, head.resident, member.resident - member.unshared});
  }
}

}  // namespace heldmem::reports
