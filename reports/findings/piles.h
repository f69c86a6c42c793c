// What the finders of leaks share: finding the resources that pile up, and the
// words for it.

#ifndef HELDMEM_REPORTS_FINDINGS_PILES_H_
#define HELDMEM_REPORTS_FINDINGS_PILES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "reports/findings/facts.h"
#include "reports/findings/finding.h"

namespace heldmem::reports {

struct Pile {
  std::string name;  // Of its maker; empty if that is not known.
  std::vector<std::string> frames;
  ResourceKind kind = {};
  std::string_view example;
  std::vector<std::string> thread_names = {};
  uint64_t count = 0;
  uint64_t bytes = 0;
  Growth growth;  // In the unit of the selection.
  std::string file = {};
  uint32_t line = 0;
};

struct PileSearch {
  Selection selection;
  double least_gain;
  // A total of which the selection is a part, or all. It can show growth that
  // the ages hide; empty if there is none.
  Series total = {};
  // Whether the ages are wrong unless `total` has risen.
  bool total_can_refute = true;
  // Whether a rise of `total` is a pile, whatever the ages say.
  bool total_is_enough = false;
};

std::optional<Pile> FindPile(const Facts& facts, const PileSearch& search);

// "Likely leak: " and `what`, which has no full stop, for so long.
Finding Leak(const Facts& facts, Cause cause, const Growth& growth,
             std::string_view what);

// Likewise, with the pile's maker and size.
Finding Leak(const Facts& facts, Cause cause, const Pile& pile, bool by_count,
             std::string_view what);

// "50/s", "12/min".
std::string FormatCountRate(double per_milli);

// "about " if the figures of files and sockets are estimates, or else nothing.
std::string_view HedgeForFiles(const Snapshot& snapshot);

// Its maker, or else "the process".
std::string_view MakerOf(const Pile& pile);

void NameAfter(const Suspect& suspect, Finding& finding);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_PILES_H_
