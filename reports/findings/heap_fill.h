// Finds that collections leave more and more in the Java heap.

#ifndef HELDMEM_REPORTS_FINDINGS_HEAP_FILL_H_
#define HELDMEM_REPORTS_FINDINGS_HEAP_FILL_H_

#include <optional>

#include "reports/findings/facts.h"
#include "reports/findings/finding.h"

namespace heldmem::reports {

// It is of the kind kUnknown if only the last whole collection shows that.
std::optional<Finding> FillingHeap(const Facts& facts);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_HEAP_FILL_H_
