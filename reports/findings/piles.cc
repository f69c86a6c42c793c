#include "reports/findings/piles.h"

#include <algorithm>
#include <utility>

#include "fmt/format.h"
#include "reports/analysis/figures.h"

namespace heldmem::reports {
namespace {

Pile PileOf(const Makers& makers, const Suspect& suspect) {
  const Holding& holding = makers.HoldingOf(suspect.stack);
  return {.name = suspect.frames.empty() ? "" : suspect.name,
          .frames = suspect.frames,
          .kind = holding.kind,
          .example = holding.example,
          .thread_names = holding.thread_names,
          .count = suspect.held.objects,
          .bytes = suspect.held.observed_bytes,
          .growth = suspect.growth,
          .file = suspect.file,
          .line = suspect.line};
}

}  // namespace

std::optional<Pile> FindPile(const Facts& facts, const PileSearch& search) {
  const Makers makers(facts.snapshot, facts.holders, search.selection);
  GrowthSearch by_age = facts.search;
  by_age.least_gain = static_cast<uint64_t>(search.least_gain);
  for (const Suspect& suspect : FindSuspects(makers.holders(), by_age)) {
    if (!search.total_can_refute || !Refutes(search.total, suspect.growth)) {
      return PileOf(makers, suspect);
    }
  }

  std::optional<Growth> rise = FindRise(search.total, facts.search);
  if (!rise) return std::nullopt;
  if (!search.total_is_enough) {
    const double gained =
        Real(NetGainWithin(makers.holders(), rise->observed_millis));
    if (gained < rise->gained() / 3) return std::nullopt;
    rise->bytes_per_milli *= std::min(1.0, gained / rise->gained());
  }
  if (rise->gained() < search.least_gain) return std::nullopt;
  const bool by_count = search.selection.by_count;
  if (const std::optional<Suspect> suspect =
          Blame(makers.holders(), *rise, /*in_place=*/!by_count)) {
    return PileOf(makers, *suspect);
  }
  const Tally& all = makers.holders().profile.total;
  const uint64_t total =
      search.total_is_enough ? search.total.back().held.bytes : all.bytes;
  return Pile{.name = "",
              .frames = {},
              .kind = search.selection.kinds.front(),
              .example = "",
              .count = by_count ? total : all.objects,
              .bytes = by_count ? all.observed_bytes : total,
              .growth = *rise};
}

Finding Leak(const Facts& facts, Cause cause, const Growth& growth,
             std::string_view what) {
  return {
      .kind = VerdictKind::kLeak,
      .cause = cause,
      .text = fmt::format(
          "{} leak: {} {}.",
          growth.confidence == Confidence::kLow ? "Possible" : "Likely", what,
          Since(growth.observed_millis, UptimeMillis(facts.snapshot))),
      .confidence = growth.confidence,
      .bytes_per_milli = growth.bytes_per_milli};
}

Finding Leak(const Facts& facts, Cause cause, const Pile& pile, bool by_count,
             std::string_view what) {
  const double rate = pile.growth.bytes_per_milli;
  Finding finding =
      Leak(facts, cause, pile.growth,
           fmt::format("{} and has gained {}", what,
                       by_count ? FormatCountRate(rate) : FormatRate(rate)));
  finding.bytes = pile.bytes;
  finding.name = pile.name;
  finding.frames = pile.frames;
  finding.file = pile.file;
  finding.line = pile.line;
  if (by_count) finding.bytes_per_milli *= Ratio(pile.bytes, pile.count);
  return finding;
}

std::string FormatCountRate(double per_milli) {
  constexpr std::pair<double, const char*> kUnits[] = {
      {1000, "/s"}, {60'000, "/min"}, {3'600'000, "/h"}, {86'400'000, "/day"}};
  const auto* unit = std::begin(kUnits);
  while (unit + 1 != std::end(kUnits) && per_milli * unit->first < 5) ++unit;
  return fmt::format("{:.0f}{}", per_milli * unit->first, unit->second);
}

std::string_view HedgeForFiles(const Snapshot& snapshot) {
  return snapshot.process.files_are_estimate ? "about " : "";
}

std::string_view MakerOf(const Pile& pile) {
  return pile.name.empty() ? std::string_view("the process") : pile.name;
}

void NameAfter(const Suspect& suspect, Finding& finding) {
  finding.name = suspect.name;
  finding.frames = suspect.frames;
  finding.file = suspect.file;
  finding.line = suspect.line;
}

}  // namespace heldmem::reports
