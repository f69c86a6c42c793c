// "Steady" is a claim: every exact total is flat, or nothing could have grown
// unseen.

#ifndef HELDMEM_REPORTS_FINDINGS_STEADY_H_
#define HELDMEM_REPORTS_FINDINGS_STEADY_H_

#include <optional>
#include <string>

#include "reports/findings/facts.h"
#include "reports/findings/finding.h"

namespace heldmem::reports {

// Why a process with no finding cannot be called steady; nothing if it can.
std::optional<Finding> WhyNotSteady(const Facts& facts);

// The claim, and for how long it holds.
Finding Steady(const Facts& facts);

// A sentence that starts with the holder's name.
std::string DescribePause(const Pause& pause);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_STEADY_H_
