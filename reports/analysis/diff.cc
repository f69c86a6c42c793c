#include "reports/analysis/diff.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/holders.h"
#include "reports/analysis/ledger_rows.h"
#include "reports/analysis/site_labeller.h"
#include "util/lists.h"
#include "util/numbers.h"

namespace heldmem::reports {
namespace {

// Two snapshots of one process share the samples that are in both, and those
// add nothing to the error of the difference.
double SharedVariance(const Diff& diff, const Tally& before, const Stack& stack,
                      uint64_t interval) {
  const Tally& after = stack.*TraitsOf(diff.view).tally;
  if (diff.view == View::kAllocated || diff.view == View::kGrowth) {
    return std::abs(after.variance - before.variance);
  }
  const double independent = before.variance + after.variance;
  if (diff.view != View::kHeld ||
      diff.after.uptime_millis < diff.before.uptime_millis) {
    return independent;
  }
  // Ages are good to 3%, and to a tick of the clock.
  const double between =
      1.04 * Real(diff.after.uptime_millis - diff.before.uptime_millis) + 10;
  const double gain = Real(after.bytes) - Real(before.bytes);
  double born = 0;
  for (const Cohort& cohort : stack.cohorts) {
    if (Real(cohort.age_millis) <= between) born += Real(cohort.bytes);
  }
  born = std::max(born, gain);
  const double died = born - gain;
  return std::min(
      independent,
      (born + died) * Real(std::max(interval, after.coarsest_interval)));
}

// The size below which a stack may be missing from one of the two; or 0.
double LeftOutBelow(const Diff& diff, const Snapshot& after) {
  uint64_t interval = 0;
  for (const SamplingInfo& sampling : {diff.before.sampling, after.sampling}) {
    if (sampling.lacks_small_stacks) {
      interval = std::max(interval, sampling.interval);
    }
  }
  if (interval == 0) return 0;
  return Real(interval) * std::max(1.0, Ratio(TotalOf(after, diff.view).bytes,
                                              diff.after.held.bytes));
}

void SortByChange(std::vector<StackChange>& changes) {
  std::ranges::stable_sort(changes, std::greater<>(), [](const StackChange& c) {
    return c.change.size();
  });
}

// Adds the stacks of one holder that stand out, and then the rest if they do.
void AddFindings(std::vector<StackChange> stacks, Diff& diff) {
  SortByChange(stacks);
  std::optional<StackChange> rest;
  for (StackChange& stack : stacks) {
    if (stack.change.IsBeyondError()) {
      diff.standouts.push_back(stack);
    } else if (rest) {
      rest->change += stack.change;
      ++rest->stack_count;
    } else {
      rest = stack;
    }
    diff.stacks.push_back(std::move(stack));
  }
  if (rest && rest->change.IsBeyondError()) diff.standouts.push_back(*rest);
}

void NameCallers(const Profile& profile, std::vector<StackChange>& standouts) {
  StringTable labels;
  SiteLabeller labeller(profile, labels);
  for (StackChange& standout : standouts) {
    const std::vector<uint32_t>& frames = standout.frames;
    if (standout.stack_count > 1 || frames.empty() ||
        labels[labeller.LabelHolder(frames)] != standout.holder) {
      continue;
    }
    for (const StringId caller :
         labeller.LabelCallers(frames, labeller.SitePosition(frames))) {
      standout.callers.emplace_back(labels[caller]);
    }
  }
}

void CompareLedgers(Diff& diff) {
  const SnapshotSummary both[] = {diff.before, diff.after};
  for (const auto& [key, label, bytes] : PartsOver(both)) {
    diff.parts.push_back({key, label, {bytes[0], bytes[1]}});
  }
}

std::string Moved(const Change& change) {
  return fmt::format("{} by {}", change.delta() > 0 ? "grew" : "shrank",
                     SizeWithMargin({change.size(), change.size(),
                                     change.size() + 2 * change.Margin()}));
}

// For an exact figure, which always moves a little.
bool IsWorthTelling(const Change& change) {
  return change.size() >=
             std::max(kMiB, std::max(change.before, change.after) / 100) ||
         change.size() >= 16 * kMiB;
}

// An exact figure outranks a sampled one that shows nothing.
std::string TotalInWords(const Diff& diff) {
  const std::string total = fmt::format("{} total", NameOf(diff.view));
  const bool counted =
      diff.view == View::kHeld && diff.counted && IsWorthTelling(*diff.counted);
  if (diff.total.IsBeyondError()) {
    std::string text = fmt::format("The {} {}", total, Moved(diff.total));
    if (counted && diff.total.variance > 0) {
      text += fmt::format(" ({}{} by malloc's own count)",
                          diff.counted->delta() < 0 ? "-" : "+",
                          FormatSize(diff.counted->size()));
    }
    return text;
  }
  if (counted) {
    return fmt::format("Memory in use {} by malloc's own count",
                       Moved(*diff.counted));
  }
  const Change resident = {diff.before.resident.value_or(0),
                           diff.after.resident.value_or(0)};
  const auto part = std::ranges::max_element(
      diff.parts, {},
      [](const PartChange& each) { return each.change.size(); });
  if (part != diff.parts.end() && IsWorthTelling(resident)) {
    return fmt::format("Resident memory {}, most of all in \"{}\"",
                       Moved(resident), part->label);
  }
  return fmt::format("The {} is unchanged{}", total,
                     diff.total.variance == 0 ? "" : " within sampling error");
}

// Once an exact figure has shown a change, weaker evidence can say whose it is.
std::string LikeliestHolder(const Diff& diff) {
  if (diff.view != View::kHeld || !diff.counted ||
      !IsWorthTelling(*diff.counted)) {
    return "";
  }
  std::map<std::string_view, Change> by_holder;
  for (const StackChange& stack : diff.stacks) {
    by_holder[stack.holder] += stack.change;
  }
  const int64_t sign = diff.counted->delta() < 0 ? -1 : 1;
  const auto best = std::ranges::max_element(
      by_holder, {},
      [&](const auto& entry) { return sign * entry.second.delta(); });
  if (best == by_holder.end() || sign * best->second.delta() <= 0 ||
      best->second.size() <=
          std::max(best->second.Margin(), diff.counted->size() / 2)) {
    return "";
  }
  return fmt::format(" The likeliest is {}, which {}.", best->first,
                     Moved(best->second));
}

}  // namespace

uint64_t Change::Margin() const {
  return static_cast<uint64_t>(std::min(1.96 * std::sqrt(variance), 0x1p61));
}

bool Change::IsBeyondError() const {
  return Real(size()) > 3 * std::sqrt(variance);
}

Change& Change::operator+=(const Change& other) {
  before += other.before;
  after += other.after;
  variance += other.variance;
  return *this;
}

Diff Compare(SnapshotSummary before, const std::vector<Stack>& before_stacks,
             const Snapshot& after, const std::string& after_path, View view) {
  Diff diff;
  diff.before = std::move(before);
  diff.after = Summarize(after, after_path);
  diff.view = view;
  diff.same_process = KeyOf(diff.before.process) == KeyOf(after.process);
  CompareLedgers(diff);
  if (diff.before.counted_in_use && diff.after.counted_in_use) {
    diff.counted = {*diff.before.counted_in_use, *diff.after.counted_in_use};
  }

  const double left_out_below = LeftOutBelow(diff, after);
  Holders holders = GroupHolders(after);
  const Profile& profile = holders.profile;
  const auto tally = TraitsOf(view).tally;
  for (const Holder& holder : holders.all) {
    std::vector<StackChange> stacks;
    std::map<std::vector<const char*>, size_t> by_names;
    for (const uint32_t id : holder.traces) {
      const Trace& trace = profile.traces[id];
      const size_t index = trace.stack - after.stacks.data();
      const Tally old =
          index < before_stacks.size() ? before_stacks[index].*tally : Tally();
      const Tally& now = trace.stack->*tally;
      if (old.bytes == 0 && now.bytes == 0) continue;
      Change change = {
          old.bytes, now.bytes,
          diff.same_process && left_out_below == 0
              ? SharedVariance(diff, old, *trace.stack, after.sampling.interval)
              : old.variance + now.variance};
      diff.total += change;
      if (old.bytes == 0 || now.bytes == 0) {
        change.variance += Real(change.size()) * left_out_below;
      }

      const auto names = Map(trace.frames, [&](uint32_t frame) {
        return profile.frames[frame].name.data();
      });
      const auto [entry, added] = by_names.try_emplace(names, stacks.size());
      if (added) stacks.push_back({{}, trace.frames, holder.name, {}});
      stacks[entry->second].change += change;
    }
    AddFindings(std::move(stacks), diff);
  }
  SortByChange(diff.standouts);
  NameCallers(profile, diff.standouts);
  diff.frames = std::move(holders.profile.frames);
  return diff;
}

std::string Headline(const Diff& diff) {
  const std::string text = TotalInWords(diff);
  if (diff.standouts.empty()) {
    return text + ", and no stack stands out." + LikeliestHolder(diff);
  }

  std::map<std::string_view, Change> by_holder;
  for (const StackChange& standout : diff.standouts) {
    by_holder[standout.holder] += standout.change;
  }
  const auto& [name, change] = *std::ranges::max_element(
      by_holder, {}, [](const auto& entry) { return entry.second.size(); });
  if (!change.IsBeyondError()) return text + ", but its stacks have changed.";
  return fmt::format("{}. {} {}.", text, name, Moved(change));
}

}  // namespace heldmem::reports
