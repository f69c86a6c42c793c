// Tells from the levels of one figure over time whether it keeps rising. The
// figure may be a count, which then stands in for bytes.

#ifndef HELDMEM_REPORTS_ANALYSIS_SERIES_H_
#define HELDMEM_REPORTS_ANALYSIS_SERIES_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "reports/analysis/growth.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

struct SeriesPoint {
  uint64_t uptime_millis = 0;
  Tally held;  // Its variance is 0 if it is exact.
};

// Oldest first, and ending now.
using Series = std::vector<SeriesPoint>;
using SeriesView = std::span<const SeriesPoint>;

// The longest time up to now in which it rose evenly, and stayed up. A rise
// that slows down is a warm-up, and one to an earlier height is a sawtooth's.
std::optional<Growth> FindRise(SeriesView series, const GrowthSearch& search);

// Whether it has stayed too level for `growth` to be true.
bool Refutes(SeriesView series, const Growth& growth);

// Holds what the ages suggest against a series of snapshots, which may confirm
// it, refute it, or show growth that the ages hide.
std::optional<Growth> Reconsider(std::optional<Growth> from_ages,
                                 SeriesView series);

// Negative for a fall. Levels between points are interpolated.
double GainWithin(SeriesView series, uint64_t millis);

// How far it now stands above all that it was until `millis` ago, less what its
// ups and downs account for.
struct NewHigh {
  double certain = 0;
  // This much more came in a long gap between points, perhaps earlier.
  double undated = 0;
};
NewHigh NewHighWithin(SeriesView series, uint64_t millis);

// For how long there has been no new high by more than `tolerance`.
uint64_t FlatMillis(SeriesView series, double tolerance);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_SERIES_H_
