#include "cli/top/reading.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reports/findings/report.h"

namespace heldmem::reports {
namespace {

HolderRow RowOf(const Analysis& analysis, const std::string& name,
                const Tally& held) {
  HolderRow row;
  row.name = name;
  row.held = EstimateIn(analysis.snapshot, View::kHeld, held);
  row.blocks = held.objects;
  // A suspect's name may go on to a caller.
  row.suspect = std::ranges::any_of(analysis.suspects, [&](const Suspect& one) {
    return one.name == name || one.name.starts_with(name + " < ");
  });
  return row;
}

double Change(uint64_t before, uint64_t now) {
  return static_cast<double>(now) - static_cast<double>(before);
}

}  // namespace

RateMeter::Mark RateMeter::MarkOf(const Reading& reading) {
  const Snapshot& snapshot = reading.snapshot;
  Mark mark;
  mark.start_millis = snapshot.process.start_millis;
  mark.uptime_millis = UptimeMillis(snapshot);
  for (size_t i = 0; i < snapshot.stacks.size(); ++i) {
    const Holder& holder = reading.holders.all[reading.holders.of_stack[i]];
    for (Counts* counts : {&mark.total, &mark.by_holder[holder.name]}) {
      counts->held += snapshot.stacks[i].held;
      counts->allocated += snapshot.stacks[i].allocated;
    }
  }
  return mark;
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

std::shared_ptr<const Reading> RateMeter::Read(Snapshot snapshot) {
  const auto reading = std::make_shared<Reading>();
  reading->snapshot = std::move(snapshot);
  const Analysis analysis = Analyze(reading->snapshot);
  reading->holders = GroupHolders(reading->snapshot);
  reading->ledger = LedgerRows(reading->snapshot, analysis.jvm_memory);
  reading->verdict = analysis.verdict;
  reading->warnings = analysis.warnings;
  reading->total = RowOf(analysis, "", reading->holders.profile.total);
  for (const Holder& holder : reading->holders.all) {
    reading->rows.push_back(RowOf(analysis, holder.name, holder.held));
  }

  Mark now = MarkOf(*reading);
  // After an exec the counts start again.
  std::erase_if(marks_, [&](const Mark& mark) {
    return mark.start_millis != now.start_millis ||
           mark.uptime_millis >= now.uptime_millis;
  });
  while (marks_.size() > 1 &&
         now.uptime_millis - marks_.front().uptime_millis > kWindowMillis) {
    marks_.pop_front();
  }
  if (!marks_.empty()) {
    Mark& before = marks_.front();
    const uint64_t millis = now.uptime_millis - before.uptime_millis;
    SetRates(before.total, now.total, millis, reading->total);
    for (HolderRow& row : reading->rows) {
      SetRates(before.by_holder[row.name], now.by_holder[row.name], millis,
               row);
    }
  }
  marks_.push_back(std::move(now));
  return reading;
}

}  // namespace heldmem::reports
