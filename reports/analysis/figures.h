// Sizes, margins and shares as reports write them.

#ifndef HELDMEM_REPORTS_ANALYSIS_FIGURES_H_
#define HELDMEM_REPORTS_ANALYSIS_FIGURES_H_

#include <cstdint>
#include <string>

#include "reports/analysis/interval.h"

namespace heldmem::reports {

// Never rounds to nothing or to everything.
std::string Percent(uint64_t part, uint64_t whole);

// Half the interval's width, or its lower side if that is more; empty for an
// exact figure.
std::string Margin(const Estimate& estimate);

// "812 MiB ±5%".
std::string SizeWithMargin(const Estimate& estimate);

// "250 MiB/h", in a unit of time that suits it.
std::string FormatRate(double bytes_per_milli);

// "throughout", or "for the last 5m".
std::string Since(uint64_t observed_millis, uint64_t uptime_millis);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_FIGURES_H_
