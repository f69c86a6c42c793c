// What grew and shrank between two snapshots.

#ifndef HELDMEM_REPORTS_ANALYSIS_DIFF_H_
#define HELDMEM_REPORTS_ANALYSIS_DIFF_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reports/analysis/history.h"
#include "reports/analysis/profile.h"
#include "reports/snapshot/snapshot.h"
#include "reports/snapshot/view.h"

namespace heldmem::reports {

struct Change {
  uint64_t before = 0;
  uint64_t after = 0;
  double variance = 0;  // Of the difference.

  int64_t delta() const {
    return static_cast<int64_t>(after) - static_cast<int64_t>(before);
  }
  uint64_t size() const {
    return after > before ? after - before : before - after;
  }
  uint64_t Margin() const;  // Half the width of a 95% interval.

  // Beyond three standard deviations, because there are many stacks to look at.
  bool IsBeyondError() const;

  Change& operator+=(const Change& other);
};

// Stacks that read the same, or a holder's stacks that changed only together.
struct StackChange {
  Change change;
  std::vector<uint32_t>
      frames;  // Of the one that changed most, innermost first.
  std::string holder;
  std::vector<std::string> callers;  // Short names; none for several stacks.
  size_t stack_count = 1;
};

struct PartChange {
  std::string_view key;
  std::string_view label;
  Change change;
};

struct Diff {
  SnapshotSummary before;
  SnapshotSummary after;
  View view = View::kHeld;
  bool same_process = false;

  Change total;
  std::optional<Change> counted;  // malloc's own count of bytes in use.
  std::vector<PartChange> parts;  // Of resident memory; none without ledgers.
  std::vector<StackChange> standouts;  // Beyond sampling error, largest first.

  std::vector<Frame> frames;
  std::vector<StackChange> stacks;  // Every one, without `callers`.
};

// `after` has the stacks of both snapshots, and the figures of the later one.
// `before_stacks` has the earlier one's figures for the first of those stacks.
// `after` must outlive the result.
Diff Compare(SnapshotSummary before, const std::vector<Stack>& before_stacks,
             const Snapshot& after, const std::string& after_path, View view);

// The answer in a sentence, which is not yet printable.
std::string Headline(const Diff& diff);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_DIFF_H_
