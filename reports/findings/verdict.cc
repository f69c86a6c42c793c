// Ranks the findings, and makes the verdict of the first.

#include <algorithm>
#include <tuple>
#include <utility>

#include "fmt/format.h"
#include "reports/findings/finders.h"
#include "reports/findings/limit_words.h"
#include "reports/findings/steady.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// Lower comes first.
std::tuple<bool, double, double> RankOf(const Finding& finding,
                                        const Facts& facts) {
  if (finding.kind != VerdictKind::kLeak) {
    return {true, 0, -Real(finding.bytes)};
  }
  // Without a limit, memory is taken to run out this much further on.
  constexpr uint64_t kRoom = 1024 * kMiB;
  const double room = Real(facts.limit ? facts.limit->Room() + 1 : kRoom);
  return {false,
          finding.millis_to_limit
              ? Real(*finding.millis_to_limit)
              : room / std::max(finding.bytes_per_milli, 1e-9),
          0};
}

// That the limit is near goes into the verdict anyway, and that a leak has just
// paused is no news.
bool Repeats(const Finding& finding, const Finding& earlier) {
  const bool adds_proof = finding.proof == Finding::Proof::kLost &&
                          earlier.proof != Finding::Proof::kLost;
  return (finding.cause == earlier.cause && !adds_proof) ||
         finding.cause == Cause::kAtLimit ||
         (finding.cause == Cause::kTooEarly &&
          earlier.kind == VerdictKind::kLeak && finding.name == earlier.name);
}

}  // namespace

std::vector<Finding> FindAll(const Facts& facts) {
  std::vector<Finding> all;
  for (Finder* find : kFinders) {
    if (std::optional<Finding> finding = find(facts)) {
      ApplyScan(facts, *finding);
      all.push_back(*std::move(finding));
    }
  }
  std::ranges::stable_sort(
      all, {}, [&](const Finding& finding) { return RankOf(finding, facts); });
  std::vector<Finding> findings;
  for (Finding& finding : all) {
    if (std::ranges::none_of(findings, [&](const Finding& earlier) {
          return Repeats(finding, earlier);
        })) {
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

Judgement Judge(const Facts& facts) {
  std::vector<Finding> findings = FindAll(facts);
  std::optional<Finding> doubt = WhyNotSteady(facts);
  if (findings.empty()) return {{}, doubt ? *std::move(doubt) : Steady(facts)};

  Finding& first = findings.front();
  const bool is_leak = first.kind == VerdictKind::kLeak;
  std::vector<std::string> evidence = {first.evidence, WhatFillsLimit(facts)};
  if (!first.millis_to_limit && (is_leak || facts.IsNearLimit())) {
    first.millis_to_limit = MillisToLimit(facts, findings);
  }
  if (first.millis_to_limit) {
    evidence.push_back(
        fmt::format("At this rate the limit is reached in about {}.",
                    FormatDuration(*first.millis_to_limit)));
  }
  // A harmless cache must not pass for an all-clear.
  if (first.kind == VerdictKind::kPageCache && doubt) {
    constexpr std::string_view kOpening = "No verdict";
    evidence.push_back(fmt::format("{} on the rest{}", kOpening,
                                   doubt->text.substr(kOpening.size())));
  }
  first.evidence = Sentences(evidence);
  Finding verdict = first;
  return {std::move(findings), std::move(verdict)};
}

}  // namespace heldmem::reports
