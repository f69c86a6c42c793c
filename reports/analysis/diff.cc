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
  if (!diff.before.ledger || !diff.after.ledger) return;
  for (const LedgerPart& part : kLedgerParts) {
    diff.parts.push_back(
        {part.key,
         part.label,
         {*diff.before.ledger.*part.bytes, *diff.after.ledger.*part.bytes}});
  }
}

std::string Moved(const Change& change) {
  return fmt::format("{} by {}", change.delta() > 0 ? "grew" : "shrank",
                     SizeWithMargin({change.size(), change.size(),
                                     change.size() + 2 * change.Margin()}));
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
      const Change change = {
          old.bytes, now.bytes,
          diff.same_process
              ? SharedVariance(diff, old, *trace.stack, after.sampling.interval)
              : old.variance + now.variance};
      diff.total += change;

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
  std::string text =
      fmt::format("The {} total ", NameOf(diff.view)) +
      (diff.total.IsBeyondError() ? Moved(diff.total)
       : diff.total.variance == 0 ? "is unchanged"
                                  : "is unchanged within sampling error");
  if (diff.standouts.empty()) return text + ", and no stack stands out.";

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
