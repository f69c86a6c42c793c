// Turns symbols into the names that their authors wrote, and trims those to
// what a reader needs.

#ifndef HELDMEM_REPORTS_SYMBOLS_NAMES_H_
#define HELDMEM_REPORTS_SYMBOLS_NAMES_H_

#include <string>
#include <string_view>

#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// The bare name of a C, C++ or Rust symbol, without the suffix of a
// compiler's clone. What cannot be demangled is returned as it is.
std::string Demangle(std::string_view symbol);

// The class of a vtable's symbol, or what make_shared made there; or empty.
std::string ClassOfVtable(std::string_view symbol);

bool IsRustSymbol(std::string_view symbol);

// The parts of "<a::B as c::D>::f". Any other Rust name is all `type`.
struct RustImpl {
  std::string_view type, trait;
};
RustImpl RustImplOf(std::string_view name);

// Names every native frame after its symbol.
void DemangleNames(Snapshot& snapshot);

// Without return type, parameters, qualifiers and ABI tags:
// "int a::B<int>::f<char>(char) const" gives "a::B<int>::f<char>".
std::string BareName(std::string_view demangled);

// A bare name without template arguments and unwritten namespaces: "a::B::f".
// Names from other languages pass through.
std::string ShortName(std::string_view name);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SYMBOLS_NAMES_H_
