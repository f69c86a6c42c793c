#include <cmath>

#include "reports/analysis/ledger_rows.h"
#include "reports/render/json_keys.h"

namespace heldmem::reports {
namespace {

constexpr size_t kTrendSites = 10;

Json Suspects(const Report& report) {
  Json list = Json::array();
  for (const Suspect& suspect : report.suspects) {
    const Estimate held =
        EstimateIn(report.snapshot, View::kHeld, suspect.held);
    list.push_back(
        {{"name", Printable(suspect.name)},
         {"frames", Texts(suspect.frames)},
         {"stack_count", suspect.stack_count},
         {"bytes", held.bytes},
         {"low", held.low},
         {"high", held.high},
         {"bytes_per_second",
          std::llround(std::ceil(suspect.growth.bytes_per_milli * 1000))},
         {"observed_millis", suspect.growth.observed_millis},
         {"confidence", NameOf(suspect.growth.confidence)}});
  }
  return list;
}

Json Trend(const std::vector<SnapshotSummary>& series) {
  if (series.empty()) return nullptr;
  Json sites = Json::array();
  for (const std::string& name : TopHolders(series, kTrendSites)) {
    sites.push_back(
        {{"name", Printable(name)}, {"bytes", HeldOverTime(series, name)}});
  }
  return {{"snapshots", ListOf(series, SummaryJson)}, {"sites", sites}};
}

Json Outliers(const Report& report) {
  Json list = Json::array();
  for (const Outlier& outlier : report.outliers) {
    list.push_back({{"path", Printable(outlier.instance->path)},
                    {"pid", outlier.instance->process.pid},
                    {"what", Printable(outlier.what)},
                    {"bytes", outlier.bytes},
                    {"typical_bytes", outlier.typical_bytes}});
  }
  return list;
}

}  // namespace

Json SummaryJson(const SnapshotSummary& summary) {
  return {{"path", TextOrNull(summary.path)},
          {"program", Printable(summary.process.program)},
          {"pid", summary.process.pid},
          {"start_millis", summary.process.start_millis},
          {"time_millis", summary.time_millis},
          {"uptime_millis", summary.uptime_millis},
          {"reason", TextOrNull(summary.process.reason)},
          {"held", summary.held.bytes},
          {"rss",
           {{"total", OrNull(summary.resident)},
            {"parts", PartsOf(summary.ledger)},
            {"jvm", JvmPartsOf(summary.ledger, summary.jvm)}}}};
}

Json HistoryKeys(const Report& report) {
  const History& history = report.history;
  return {{"suspects", Suspects(report)},
          {"trend", Trend(history.series)},
          {"other_runs", ListOf(history.other_runs, SummaryJson)},
          {"instances", ListOf(history.instances, SummaryJson)},
          {"outliers", Outliers(report)}};
}

}  // namespace heldmem::reports
