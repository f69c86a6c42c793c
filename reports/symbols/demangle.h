// Turns symbols into the names that their authors wrote.

#ifndef HELDMEM_REPORTS_SYMBOLS_DEMANGLE_H_
#define HELDMEM_REPORTS_SYMBOLS_DEMANGLE_H_

#include <string>
#include <string_view>

#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// The bare name of a C, C++ or legacy Rust symbol, without the suffix of a
// compiler's clone. What cannot be demangled is returned as it is.
std::string Demangle(std::string_view symbol);

// Names every native frame after its symbol.
void DemangleNames(Snapshot& snapshot);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SYMBOLS_DEMANGLE_H_
