// Trims demangled C++ names to what a reader needs.

#ifndef HELDMEM_REPORTS_SYMBOLS_CXX_NAME_H_
#define HELDMEM_REPORTS_SYMBOLS_CXX_NAME_H_

#include <string>
#include <string_view>

namespace heldmem::reports {

// Without return type, parameters, qualifiers and ABI tags:
// "int a::B<int>::f<char>(char) const" gives "a::B<int>::f<char>".
std::string BareName(std::string_view demangled);

// A bare name without template arguments and unwritten namespaces: "a::B::f".
// Names from other languages pass through.
std::string ShortName(std::string_view name);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SYMBOLS_CXX_NAME_H_
