// What a verdict says of the memory limit.

#ifndef HELDMEM_REPORTS_FINDINGS_LIMIT_WORDS_H_
#define HELDMEM_REPORTS_FINDINGS_LIMIT_WORDS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reports/findings/facts.h"
#include "reports/findings/finding.h"

namespace heldmem::reports {

// When the limit will be reached, by the exact totals if they rise evenly and
// otherwise by the leaks among `findings`.
std::optional<uint64_t> MillisToLimit(const Facts& facts,
                                      const std::vector<Finding>& findings);

// A sentence on how full the limit is, and with what. Empty unless it is near.
std::string WhatFillsLimit(const Facts& facts);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_LIMIT_WORDS_H_
