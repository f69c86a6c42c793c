#include "reports/findings/service_verdict.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/findings/facts.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// One finding, in each member that has it.
using Cases = std::vector<std::pair<const Member*, const Finding*>>;

std::string NameOfMember(const Member& member) {
  return fmt::format("{} (pid {})", member.program, member.pid);
}

// "Likely leak: WHAT" becomes "Likely leak in WHERE: WHAT".
std::string Placed(std::string text, std::string_view where) {
  const size_t colon = text.find(": ");
  return colon < 32 ? text.insert(colon, fmt::format(" in {}", where))
                    : fmt::format("In {}: {}", where, text);
}

// Every process of a container sees these.
bool IsOfContainer(const Finding& finding) {
  return finding.name.empty() &&
         (finding.cause == Cause::kPageCache ||
          finding.cause == Cause::kKernel || finding.cause == Cause::kSockets ||
          finding.cause == Cause::kSharedMemory);
}

size_t CountSiblings(const Service& service, const Member& member) {
  return std::ranges::count_if(service.members, [&](const Member& other) {
    return other.IsRunning() && other.parent_pid == member.parent_pid &&
           other.program == member.program;
  });
}

Finding Joined(const Service& service, const Cases& cases) {
  const auto [member, worst] =
      std::ranges::max(cases, {}, [](const auto& each) {
        return std::pair(each.first->IsRunning(), each.second->bytes);
      });
  Finding finding = *worst;
  if (IsOfContainer(finding)) return finding;
  size_t running = 0;
  uint64_t bytes = 0;
  double rate = 0;
  for (const auto& [each, own] : cases) {
    finding.pids.push_back(each->pid);
    if (!each->IsRunning()) continue;
    ++running;
    bytes += own->bytes;
    rate += own->bytes_per_milli;
  }
  const size_t siblings = CountSiblings(service, *member);
  std::string where = NameOfMember(*member);
  if (running == 0) {
    where += ", which has ended";
  } else if (running == 1 && siblings > 1) {
    where += fmt::format(", 1 of {} workers", siblings);
  } else if (running > 1) {
    where =
        fmt::format("{}, most of all {}",
                    running == siblings ? fmt::format("all {} workers", running)
                                        : FormatCount(running, "process"),
                    where);
  }
  finding.text = Placed(finding.text, where);
  std::vector<std::string> evidence;
  // Memory that stays as it is may be what they share.
  if (running > 1 && finding.kind == VerdictKind::kLeak) {
    finding.bytes = bytes;
    finding.bytes_per_milli = rate;
    evidence.push_back(fmt::format("Together they gain {}.", FormatRate(rate)));
  }
  if (const size_t ended = cases.size() - running;
      ended > (running == 0 ? 1 : 0)) {
    evidence.push_back(fmt::format("It was the same in {} that ended.",
                                   FormatCount(ended, "process")));
  }
  evidence.push_back(finding.evidence);
  finding.evidence = Sentences(evidence);
  return finding;
}

bool Matters(const Service& service, const Finding& finding) {
  return finding.kind == VerdictKind::kLeak || IsOfContainer(finding) ||
         finding.cause == Cause::kJavaHeap ||
         finding.cause == Cause::kCodeCache ||
         finding.cause == Cause::kMappingCount ||
         finding.cause == Cause::kZombies ||
         finding.bytes * finding.pids.size() >= service.pss / 10;
}

// Nothing if all that could matter is known to be steady.
std::optional<Finding> DoubtAbout(const Service& service) {
  using enum Member::State;
  const uint64_t large = std::max(service.pss / 20, 4 * kMiB);
  uint64_t unseen = 0, young = 0;
  const Member *largest_unseen = nullptr, *undecided = nullptr;
  for (const Member& member : service.members) {
    if (!member.IsRunning()) continue;
    if (!member.verdict) {
      // One that does not answer may be busy growing.
      unseen += member.state == kSilent ? std::max(member.pss, 4 * large)
                                        : member.pss;
      if (largest_unseen == nullptr || member.state == kSilent ||
          (member.pss > largest_unseen->pss &&
           largest_unseen->state != kSilent)) {
        largest_unseen = &member;
      }
    } else if (member.verdict->kind == VerdictKind::kUnknown &&
               member.verdict->cause != Cause::kAtLimit) {
      // A script's helpers are always new.
      const bool is_new = member.age_millis < GrowthSearch().least_millis;
      young += is_new ? member.unshared : large;
      if (undecided == nullptr || member.unshared > undecided->unshared) {
        undecided = &member;
      }
    }
  }
  if (undecided != nullptr && young >= std::min(large, service.pss / 4)) {
    Finding doubt = undecided->verdict.value_or(Finding());
    doubt.text = Placed(doubt.text, NameOfMember(*undecided));
    doubt.pids = {undecided->pid};
    return doubt;
  }
  if (largest_unseen == nullptr || unseen < 4 * large) return std::nullopt;
  const Member::State state = largest_unseen->state;
  Finding doubt = {
      VerdictKind::kUnknown, Cause::kFiguresMissing,
      fmt::format("No verdict: {} takes {}, and {}.",
                  NameOfMember(*largest_unseen),
                  FormatSize(largest_unseen->pss),
                  state == kUnprofiled ? "is not profiled"
                  : state == kStopped  ? "is stopped"
                  : state == kSpared   ? "was not asked"
                                       : "did not answer"),
      "The processes that answered show no leak.",
      state == kUnprofiled
          ? "Start it with the LD_PRELOAD that `heldmem env` prints."
          : ""};
  doubt.pids = {largest_unseen->pid};
  return doubt;
}

Finding NearLimit(const Service& service, const Limit& limit) {
  const Member& largest =
      *std::ranges::max_element(service.members, {}, &Member::pss);
  return {VerdictKind::kUnknown,
          Cause::kAtLimit,
          "Near the limit, with no leak in sight.",
          fmt::format("{} of {} is in use. The service takes {}, and {} the "
                      "most of that, {}.",
                      FormatSize(limit.used), FormatSize(limit.bytes),
                      FormatSize(service.pss), NameOfMember(largest),
                      FormatSize(largest.pss)),
          "Raise the limit, or run fewer workers.",
          service.pss};
}

}  // namespace

void RankServiceFindings(const std::vector<std::vector<Finding>>& own,
                         std::vector<Finding> whole,
                         const std::optional<Limit>& limit, Service& service) {
  std::map<std::tuple<VerdictKind, Cause, std::string>, Cases> alike;
  for (size_t i = 0; i < own.size(); ++i) {
    const Member& member = service.members[i];
    for (const Finding& finding : own[i]) {
      if (finding.kind == VerdictKind::kLeak ||
          (finding.IsProblem() && member.IsRunning())) {
        // The caller that a name goes on to may differ from worker to worker.
        alike[{finding.kind, finding.cause,
               finding.name.substr(0, finding.name.find(" < "))}]
            .emplace_back(&member, &finding);
      }
    }
  }
  std::vector<Finding>& findings = service.findings;
  for (const auto& [key, cases] : alike) {
    if (Finding finding = Joined(service, cases); Matters(service, finding)) {
      findings.push_back(std::move(finding));
    }
  }
  // What the sum shows is news only if no process showed it.
  for (Finding& finding : whole) {
    if (std::ranges::none_of(findings, [&](const Finding& known) {
          return known.cause == finding.cause && known.kind == finding.kind;
        })) {
      findings.push_back(std::move(finding));
    }
  }
  std::ranges::stable_sort(findings, std::greater<>(), [](const Finding& each) {
    const bool is_leak = each.kind == VerdictKind::kLeak;
    return std::tuple(is_leak, is_leak ? each.bytes_per_milli : 0, each.bytes);
  });

  std::optional<Finding> doubt = DoubtAbout(service);
  if (limit && limit->IsNear() && findings.empty()) {
    findings.push_back(NearLimit(service, *limit));
  }
  if (findings.empty()) {
    const size_t judged = std::ranges::count_if(
        service.members,
        [](const Member& each) { return each.IsRunning() && each.verdict; });
    service.verdict = doubt.value_or(Finding{
        VerdictKind::kSteady, Cause::kNone,
        fmt::format(
            "Steady: nothing is growing in {} that answered, and little "
            "memory is wasted.",
            judged == 1 ? "the one process"
                        : "the " + FormatCount(judged, "process"))});
    return;
  }
  Finding& first = findings.front();
  if (first.kind != VerdictKind::kLeak && doubt) {
    first.evidence = Sentences({first.evidence, doubt->text});
  }
  double rate = 0;
  for (const Member& member : service.members) rate += member.bytes_per_milli;
  rate = std::max(rate, first.bytes_per_milli);
  if (limit && first.kind == VerdictKind::kLeak && rate > 0 &&
      first.cause != Cause::kMappingCount) {
    first.millis_to_limit =
        static_cast<uint64_t>(std::min(Real(limit->Room()) / rate, 0x1p50));
    first.evidence = Sentences(
        {first.evidence,
         fmt::format(
             "{} of {} is in use, and at this rate the limit is reached "
             "in about {}.",
             FormatSize(limit->used), FormatSize(limit->bytes),
             FormatDuration(*first.millis_to_limit))});
  }
  service.verdict = first;
}

}  // namespace heldmem::reports
