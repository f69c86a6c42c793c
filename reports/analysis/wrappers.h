// Tells allocation wrappers by what they do: the size comes from the caller.
// Every stack of the snapshot is evidence, so all views agree.

#ifndef HELDMEM_REPORTS_ANALYSIS_WRAPPERS_H_
#define HELDMEM_REPORTS_ANALYSIS_WRAPPERS_H_

#include <cstdint>
#include <set>
#include <tuple>

#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// One call in one function, however many copies of it inlining has made: the
// function, the file, and the line or else the address.
using CallKey = std::tuple<StringId, StringId, uint64_t>;

CallKey KeyOfCall(const Location& location, const Line& line);

// The calls that pass an allocation on for their function's callers.
std::set<CallKey> FindWrapperCalls(const Snapshot& snapshot);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_WRAPPERS_H_
