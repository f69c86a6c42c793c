// What reports say of a scan. All is printable.

#ifndef HELDMEM_REPORTS_RENDER_SCAN_SENTENCES_H_
#define HELDMEM_REPORTS_RENDER_SCAN_SENTENCES_H_

#include <string>
#include <vector>

#include "reports/findings/report.h"

namespace heldmem::reports {

// Why there is no view of what is lost; or empty.
std::string WhyNoProof(const Snapshot& snapshot);

// What is lost, and what holds the most of the rest, a line each. Empty without
// a scan.
std::vector<std::string> ScanSummary(const Analysis& analysis);

// Those that are large or growing, largest first.
std::vector<const ScannedHolder*> MainReachable(const Analysis& analysis);

// "remember (Order)"
std::string NameWithClass(const ScannedHolder& holder);

// What it cost, and what it cannot see.
std::string ScanFootnote(const ScanInfo& scan);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_SCAN_SENTENCES_H_
