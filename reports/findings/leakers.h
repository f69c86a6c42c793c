// Finds who keeps gaining blocks. Some such growth has a cause of its own,
// and each cause has its finder.

#ifndef HELDMEM_REPORTS_FINDINGS_LEAKERS_H_
#define HELDMEM_REPORTS_FINDINGS_LEAKERS_H_

#include <optional>

#include "reports/findings/facts.h"
#include "reports/findings/finding.h"

namespace heldmem::reports {

// kPool, kPythonObjects, kJvmCompiler, kAwaitingGc, or else kMalloc.
Cause CauseOf(const Facts& facts, const Suspect& suspect);

// It has no stack if the growth is spread over many callers.
std::optional<Suspect> FindLeaker(const Facts& facts, Cause cause);

// "Likely leak: NAME holds SIZE and has gained RATE", with the leaker's hint.
Finding Leak(const Facts& facts, Cause cause, const Suspect& leaker);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_LEAKERS_H_
