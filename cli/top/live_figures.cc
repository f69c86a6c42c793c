#include "cli/top/live_figures.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reports/findings/report.h"

namespace heldmem::cli {
namespace {

HolderRow RowOf(const reports::Analysis& analysis, const std::string& name,
                const reports::Tally& held) {
  HolderRow row;
  row.name = name;
  row.held = reports::EstimateIn(analysis.snapshot, reports::View::kHeld, held);
  row.blocks = held.objects;
  // A suspect's name may go on to a caller.
  const auto is_named = [&](const auto& one) {
    return one.name == name || one.name.starts_with(name + " < ");
  };
  row.suspect =
      std::ranges::any_of(analysis.suspects, is_named) ||
      (analysis.service != nullptr &&
       std::ranges::any_of(analysis.findings, [&](const reports::Finding& one) {
         return one.kind == reports::VerdictKind::kLeak && is_named(one);
       }));
  return row;
}

double Change(uint64_t before, uint64_t now) {
  return static_cast<double>(now) - static_cast<double>(before);
}

}  // namespace

RateMeter::Totals RateMeter::TotalsOf(const LiveFigures& figures) {
  const reports::Snapshot& snapshot = figures.snapshot;
  Totals totals;
  totals.start_millis = snapshot.process.start_millis;
  // A service's workers come and go.
  totals.uptime_millis = figures.service ? reports::TimeMillis(snapshot)
                                         : reports::UptimeMillis(snapshot);
  for (size_t i = 0; i < snapshot.stacks.size(); ++i) {
    const reports::Holder& holder =
        figures.holders.all[figures.holders.of_stack[i]];
    for (Counts* counts : {&totals.total, &totals.by_holder[holder.name]}) {
      counts->held += snapshot.stacks[i].held;
      counts->allocated += snapshot.stacks[i].allocated;
    }
  }
  return totals;
}

void RateMeter::SetRates(const Counts& before, const Counts& now,
                         uint64_t millis, HolderRow& row) {
  const double seconds = static_cast<double>(millis) / 1000;
  row.allocation =
      std::max(0.0, Change(before.allocated.bytes, now.allocated.bytes)) /
      seconds;
  // Only the samples that came or went make the change uncertain.
  const double came =
      std::max(0.0, now.allocated.variance - before.allocated.variance);
  const double went =
      std::max(0.0, before.held.variance + came - now.held.variance);
  const double variance =
      std::min(came + went, before.held.variance + now.held.variance);
  const double change = Change(before.held.bytes, now.held.bytes);
  row.growth =
      std::abs(change) > 2 * std::sqrt(variance) ? change / seconds : 0;
}

std::shared_ptr<const LiveFigures> RateMeter::Read(
    reports::Snapshot snapshot, std::optional<reports::Service> service) {
  const auto figures = std::make_shared<LiveFigures>();
  figures->snapshot = std::move(snapshot);
  figures->service = std::move(service);
  const reports::Analysis analysis =
      figures->service
          ? reports::Analyze(figures->snapshot, reports::kNoHistory,
                             *figures->service)
          : reports::Analyze(figures->snapshot);
  figures->holders = reports::GroupHolders(figures->snapshot);
  figures->ledger =
      reports::LedgerRows(figures->snapshot.ledger, analysis.jvm_memory);
  figures->verdict = analysis.verdict;
  figures->warnings = analysis.warnings;
  figures->total = RowOf(analysis, "", figures->holders.profile.total);
  for (const reports::Holder& holder : figures->holders.all) {
    figures->rows.push_back(RowOf(analysis, holder.name, holder.held));
  }

  Totals now = TotalsOf(*figures);
  // After an exec the counts start again.
  std::erase_if(earlier_, [&](const Totals& totals) {
    return totals.start_millis != now.start_millis ||
           totals.uptime_millis >= now.uptime_millis;
  });
  while (earlier_.size() > 1 &&
         now.uptime_millis - earlier_.front().uptime_millis > kWindowMillis) {
    earlier_.pop_front();
  }
  if (!earlier_.empty()) {
    Totals& before = earlier_.front();
    const uint64_t millis = now.uptime_millis - before.uptime_millis;
    SetRates(before.total, now.total, millis, figures->total);
    for (HolderRow& row : figures->rows) {
      SetRates(before.by_holder[row.name], now.by_holder[row.name], millis,
               row);
    }
  }
  earlier_.push_back(std::move(now));
  return figures;
}

}  // namespace heldmem::cli
