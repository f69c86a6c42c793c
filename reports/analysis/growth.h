// Tells from the ages of some live samples whether they keep piling up.
//
// A leak has survivors of every age since it began, a table that was filled at
// start-up has only old ones, and a cache only young ones. A leak that began
// late has only young ones too, but unlike the cache it has never freed blocks
// that had lived that long.

#ifndef HELDMEM_REPORTS_ANALYSIS_GROWTH_H_
#define HELDMEM_REPORTS_ANALYSIS_GROWTH_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

enum class Confidence { kLow, kMedium, kHigh };

std::string_view NameOf(Confidence confidence);

struct Growth {
  double bytes_per_milli = 0;
  uint64_t observed_millis = 0;  // It has grown for so long, up to now.
  Confidence confidence = Confidence::kLow;

  double gained() const {
    return bytes_per_milli * static_cast<double>(observed_millis);
  }
};

// The live samples of some stacks.
struct Survivors {
  std::vector<Cohort> cohorts;
  double freed_byte_millis = 0;

  void Add(const Stack& stack);

  // The bytes that are younger than `millis`, unless blocks as old as they are
  // have been freed in numbers: then 0.
  double NetGainWithin(uint64_t millis) const;
};

struct GrowthSearch {
  uint64_t uptime_millis = 0;
  uint64_t least_millis = 2000;  // Anything shorter is a burst.
  double least_samples = 10;
  uint64_t least_gain = 0;  // For a holder to be a suspect.

  // A rise then need not be even: the snapshots near a limit hold it up, and so
  // does the kernel.
  bool near_limit = false;

  // The times up to now that are worth a look, from `longest` down.
  std::vector<double> Windows(double longest) const;
};

// Resident memory, of which a gain must be some share to matter. A small gain
// in a short run is a fast one, so in the first hour less of it counts; but not
// in a JVM, which is still warming up.
uint64_t SizeToGrowAgainst(const Snapshot& snapshot);

GrowthSearch SearchFor(const Snapshot& snapshot);

std::optional<Growth> FindGrowth(const Survivors& survivors,
                                 const GrowthSearch& search);

// Growth that came to an end `quiet_millis` ago, and whose blocks have stayed.
struct PastGrowth {
  Growth growth;
  uint64_t quiet_millis;
};
std::optional<PastGrowth> FindPastGrowth(Survivors survivors,
                                         GrowthSearch search);

Confidence ConfidenceOf(double samples, double millis, double uptime);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_GROWTH_H_
