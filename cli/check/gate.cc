#include "cli/check/gate.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/parse.h"
#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/profile.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/report.h"
#include "reports/render/scan_sentences.h"
#include "util/lists.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

using reports::Profile;
using reports::Snapshot;
using reports::Tally;
using reports::View;
using Status = Outcome::Status;

constexpr size_t kMostLostStacks = 1000, kMostLargeStacks = 3;

std::string Blocks(const Snapshot& snapshot, View view, const Tally& tally) {
  if (view == View::kMapped) {
    return FormatSize(tally.bytes) + " in " +
           FormatCount(tally.objects, "mapping");
  }
  return fmt::format("{} in {}{}",
                     SizeWithMargin(EstimateIn(snapshot, view, tally)),
                     snapshot.sampling.interval == 0 ? "" : "about ",
                     FormatCount(tally.objects, "block"));
}

// The largest stacks of `profile`, as far as they have `least` bytes.
void AddCulprits(const Snapshot& snapshot, const Profile& profile, View view,
                 size_t most, uint64_t least, Outcome& outcome) {
  for (const reports::MergedTrace& trace :
       MergeTraces(profile, reports::MergeBy::kNameAndLine)) {
    if (most-- == 0 || trace.tally.bytes < least) break;
    outcome.culprits.push_back(
        {Blocks(snapshot, view, trace.tally),
         EstimateIn(snapshot, view, trace.tally), trace.tally.objects,
         Map(*trace.frames, [&](uint32_t id) {
           const reports::Frame& frame = profile.frames[id];
           return Culprit::Frame{Printable(frame.name), Printable(frame.file),
                                 Printable(frame.module), frame.line};
         })});
  }
}

void AddLargest(const Snapshot& snapshot, uint64_t bytes, Outcome& outcome) {
  for (const View view : {View::kPeak, View::kMapped}) {
    AddCulprits(snapshot, BuildProfile(snapshot, view), view, kMostLargeStacks,
                bytes / 10, outcome);
  }
  std::ranges::stable_sort(outcome.culprits, std::greater<>(),
                           [](const Culprit& each) { return each.size.bytes; });
}

Outcome CheckLost(const Snapshot& snapshot, const Suppressions& suppressions,
                  Tally& suppressed) {
  if (!snapshot.scan) {
    return {"lost", Status::kUnknown,
            "No proof of what is lost: it did not reach its exit."};
  }
  if (!HasProof(snapshot)) {
    return {"lost", Status::kUnknown, WhyNoProof(snapshot)};
  }
  const std::vector<Tally> left = suppressions.Apply(snapshot);
  Profile profile = BuildProfile(snapshot, View::kLost);
  Tally total;
  for (reports::Trace& trace : profile.traces) {
    total += trace.tally = left[trace.stack - snapshot.stacks.data()];
  }
  std::erase_if(profile.traces, [](const reports::Trace& trace) {
    return trace.tally.empty();
  });
  suppressed = {.objects = profile.total.objects - total.objects,
                .bytes = profile.total.bytes - total.bytes};
  if (total.empty()) {
    return {"lost", Status::kPassed, "No block was found lost."};
  }
  Outcome outcome = {
      "lost", Status::kFailed,
      fmt::format("Lost: {}.", Blocks(snapshot, View::kLost, total)),
      total.bytes};
  AddCulprits(snapshot, profile, View::kLost, kMostLostStacks, 0, outcome);
  return outcome;
}

// A program that grew throughout may still free it all just before it ends.
std::optional<reports::Growth> RiseBeforeEnd(const Snapshot& snapshot) {
  reports::Series series = SeriesOf(snapshot, reports::OwnMemory);
  const auto highest = std::ranges::max_element(
      series, {}, [](const auto& point) { return point.held.bytes; });
  if (highest == series.end() ||
      highest->uptime_millis < UptimeMillis(snapshot) / 4 * 3) {
    return std::nullopt;
  }
  series.erase(highest + 1, series.end());
  reports::GrowthSearch search = SearchFor(snapshot);
  search.uptime_millis = series.back().uptime_millis;
  return FindRise(series, search);
}

Outcome CheckGrowth(const Snapshot& snapshot, double bound) {
  const reports::Analysis analysis = Analyze(snapshot);
  double rate = 0;
  for (const reports::Finding& finding : analysis.findings) {
    rate += finding.bytes_per_milli;
  }
  const bool is_judged = rate > 0;
  const reports::Growth rise =
      RiseBeforeEnd(snapshot).value_or(reports::Growth());
  rate = std::max(rate, rise.bytes_per_milli);
  if (rate == 0 &&
      (analysis.verdict.cause == reports::Cause::kTooEarly ||
       analysis.verdict.cause == reports::Cause::kFiguresMissing)) {
    return {"growth", Status::kUnknown, Printable(analysis.verdict.text)};
  }
  if (rate == 0) return {"growth", Status::kPassed, "Nothing kept growing."};
  Outcome outcome = {"growth", rate > bound ? Status::kFailed : Status::kPassed,
                     fmt::format("It kept growing by {}, and the bound is {}.",
                                 reports::FormatRate(rate),
                                 bound == 0 ? "0" : reports::FormatRate(bound)),
                     static_cast<uint64_t>(std::ceil(rate * 1000))};
  if (outcome.status != Status::kFailed) return outcome;
  if (is_judged) outcome.text += " " + Printable(analysis.verdict.text);
  if (analysis.suspects.empty()) {
    AddLargest(snapshot, static_cast<uint64_t>(rise.gained()), outcome);
    return outcome;
  }
  Profile growing = BuildProfile(snapshot, View::kHeld);
  std::erase_if(growing.traces, [&](const reports::Trace& trace) {
    return std::ranges::count(analysis.suspects, trace.stack,
                              &reports::Suspect::stack) == 0;
  });
  AddCulprits(snapshot, growing, View::kHeld, kMostLargeStacks, 0, outcome);
  return outcome;
}

Outcome CheckPeak(const Snapshot& snapshot, uint64_t bound) {
  const reports::Ledger ledger = snapshot.ledger.value_or(reports::Ledger());
  const uint64_t most = snapshot.process.peak_resident_bytes;
  const uint64_t resident =
      most - std::min(most, ledger.files + ledger.profiler);
  // Blocks count even if they were never touched, as far as they are certain.
  const uint64_t held =
      EstimateIn(snapshot, View::kPeak, TotalOf(snapshot, View::kPeak)).low;
  const uint64_t peak = std::max(resident, held);
  Outcome outcome = {
      "peak", peak > bound ? Status::kFailed : Status::kPassed,
      fmt::format("It peaked at {} {}, and the bound is {}.", FormatSize(peak),
                  resident >= held ? "resident" : "held", FormatSize(bound)),
      peak};
  if (outcome.status == Status::kFailed) AddLargest(snapshot, peak, outcome);
  return outcome;
}

}  // namespace

std::optional<double> ParseRate(std::string_view text) {
  text = Trim(text);
  const size_t slash = std::min(text.find('/'), text.size());
  const std::optional<uint64_t> bytes = ParseSize(text.substr(0, slash));
  std::string period(slash == text.size() ? "s" : Trim(text.substr(slash + 1)));
  if (period.find_first_of("0123456789") != 0) {
    period.insert(0, period.empty() ? "?" : "1");
  }
  const uint64_t millis = ParseMillis(period).value_or(0);
  return bytes && millis > 0 ? std::optional(Ratio(*bytes, millis))
                             : std::nullopt;
}

bool CheckedProcess::Has(Status status) const {
  return std::ranges::count(outcomes, status, &Outcome::status) > 0;
}

CheckedProcess CheckProcess(const Snapshot& snapshot, const Bounds& bounds,
                            const Suppressions& suppressions) {
  CheckedProcess checked = {snapshot.process, ""};
  if (bounds.lost) {
    checked.outcomes.push_back(
        CheckLost(snapshot, suppressions, checked.suppressed));
  }
  if (bounds.growth_per_milli) {
    checked.outcomes.push_back(CheckGrowth(snapshot, *bounds.growth_per_milli));
  }
  if (bounds.peak) {
    checked.outcomes.push_back(CheckPeak(snapshot, *bounds.peak));
  }
  return checked;
}

void AllowLost(uint64_t bound, std::vector<CheckedProcess>& all) {
  std::vector<Outcome*> losers;
  uint64_t total = 0;
  for (CheckedProcess& process : all) {
    for (Outcome& outcome : process.outcomes) {
      if (outcome.bound != "lost" || outcome.status != Status::kFailed) {
        continue;
      }
      losers.push_back(&outcome);
      total += outcome.value;
    }
  }
  for (Outcome* outcome : losers) {
    if (bound > 0) {
      outcome->text += fmt::format(" The run has lost {}, and the bound is {}.",
                                   FormatSize(total), FormatSize(bound));
    }
    if (total <= bound) outcome->status = Status::kPassed;
  }
}

}  // namespace heldmem::cli
