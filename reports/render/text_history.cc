#include <algorithm>
#include <functional>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/ledger_rows.h"
#include "reports/render/sentences.h"
#include "reports/render/text_sections.h"
#include "util/lists.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

constexpr size_t kMostListed = 3;
constexpr size_t kSparkColumns = 20;

// Columns are evenly spaced in time, though snapshots need not be.
void WriteTrendRow(
    const std::vector<SnapshotSummary>& series, std::string_view label,
    const std::function<uint64_t(const SnapshotSummary&)>& figure,
    TextPage& page) {
  const uint64_t start = series.front().uptime_millis;
  const uint64_t span = series.back().uptime_millis - start;
  const size_t columns = std::min(kSparkColumns, series.size());
  std::vector<uint64_t> values;
  for (size_t column = 0, next = 0; column < columns; ++column) {
    const uint64_t until = start + span * (2 * column + 1) / (2 * columns - 2);
    std::optional<uint64_t> most;
    for (; next < series.size() && series[next].uptime_millis <= until;
         ++next) {
      most = std::max(most.value_or(0), figure(series[next]));
    }
    values.push_back(most ? *most : figure(series[next - 1]));
  }
  const std::string figures =
      fmt::format("  {:>7} → {:>7}  ", FormatSize(figure(series.front())),
                  FormatSize(figure(series.back())));
  page.Row(figures + page.Styled(Sparkline(values), kBlue) + "  ",
           Columns(figures) + columns + 2, label);
}

// A path is never cut: it is there to be copied.
void WritePath(const SnapshotSummary& summary, TextPage& page) {
  page.Line(page.Styled("    " + Printable(summary.path), kFaint));
}

}  // namespace

void WriteSuspects(const Report& report, TextPage& page) {
  const std::vector<Suspect>& suspects = report.suspects;
  const bool is_told = suspects.size() == 1 &&
                       report.verdict.kind == VerdictKind::kLeak &&
                       (report.verdict.cause == Cause::kMalloc ||
                        report.verdict.name == suspects[0].name);
  if (suspects.empty() || is_told) {
    return;
  }
  page.Section("Still growing");
  for (size_t i = 0; i < std::min(suspects.size(), kMostListed); ++i) {
    const Growth& growth = suspects[i].growth;
    const std::string figures = fmt::format(
        "  {:>7} {:>12} for {:<7}", FormatSize(suspects[i].held.bytes),
        "+" + FormatRate(growth.bytes_per_milli),
        FormatDuration(growth.observed_millis));
    page.Row(figures, Columns(figures),
             fmt::format("{} ({} confidence)", Printable(suspects[i].name),
                         NameOf(growth.confidence)));
  }
}

void WriteTrend(const Report& report, TextPage& page) {
  const std::vector<SnapshotSummary>& series = report.history.series;
  if (series.size() < 2) return;
  page.Section(fmt::format("Trend over the last {}",
                           FormatDuration(series.back().uptime_millis -
                                          series.front().uptime_millis)));
  const uint64_t total = series.back().resident.value_or(0);
  if (total > 0) {
    WriteTrendRow(
        series, report.service == nullptr ? "resident" : "all processes",
        [](const SnapshotSummary& m) { return m.resident.value_or(0); }, page);
  }
  for (const PartSeries& part : PartsOver(series)) {
    const auto [least, most] = std::ranges::minmax(part.bytes);
    if (most - least <= total / 10) continue;
    WriteTrendRow(
        series, part.label,
        [&](const SnapshotSummary& m) {
          return part.bytes[&m - series.data()];
        },
        page);
  }
  for (const std::string& name : TopHolders(series, kMostListed)) {
    WriteTrendRow(
        series, Printable(name),
        [&](const SnapshotSummary& m) { return m.HeldBy(name).bytes; }, page);
  }
}

void WriteOtherRuns(const Report& report, TextPage& page) {
  auto runs = Map(report.history.other_runs,
                  [](const SnapshotSummary& run) { return &run; });
  if (runs.empty()) return;
  const auto near_limit = [](const SnapshotSummary* run) {
    return ReasonOf(run->process) == Reason::kLimit;
  };
  std::ranges::stable_partition(runs, near_limit);
  page.Section("Other processes in this folder");
  for (const SnapshotSummary* run :
       std::span(runs).first(std::min(runs.size(), kMostListed))) {
    page.Row(
        "  ", 2,
        fmt::format(
            "{} held {} after {}{}", Describe(run->process),
            FormatSize(run->held.bytes), FormatDuration(run->uptime_millis),
            near_limit(run) ? ", and was last seen near its limit" : ""),
        near_limit(run) ? kYellow : kPlain);
    WritePath(*run, page);
  }
  if (runs.size() > kMostListed) {
    page.Row("  ", 2, "and more; `--merge` sums them all", kFaint);
  }
}

void WriteOutliers(const Report& report, TextPage& page) {
  if (report.history.instances.empty()) return;
  const std::vector<Outlier>& outliers = report.outliers;
  if (outliers.empty()) {
    return page.Wrapped("No instance differs much from the others.");
  }
  page.Section(outliers.size() == 1
                   ? "One instance differs"
                   : FormatCount(outliers.size(), "instance") + " differ");
  for (const Outlier& outlier :
       std::span(outliers).first(std::min(outliers.size(), kMostListed))) {
    page.Row("  ", 2,
             fmt::format(
                 "{} has {} where the others have {}: {}",
                 Describe(outlier.instance->process), FormatSize(outlier.bytes),
                 outlier.typical_bytes == 0 ? "little or none"
                                            : FormatSize(outlier.typical_bytes),
                 Printable(outlier.what)));
    WritePath(*outlier.instance, page);
  }
}

}  // namespace heldmem::reports
