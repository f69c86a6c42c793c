// Source lines and inlined calls, from DWARF.

#ifndef HELDMEM_REPORTS_SYMBOLS_DWARF_INDEX_H_
#define HELDMEM_REPORTS_SYMBOLS_DWARF_INDEX_H_

#include <elfutils/libdw.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "reports/symbols/range_index.h"

namespace heldmem::reports {

struct SourceFrame {
  std::string symbol;  // Mangled, or else qualified; empty if not known.
  std::string_view file;
  uint32_t line = 0;
};

// Reads a compilation unit once, when an address first falls in it. libdw's own
// look-ups need .debug_aranges, which clang omits, and walk the unit each time.
class DwarfIndex {
 public:
  // `dwarf` must outlive the index.
  explicit DwarfIndex(Dwarf* dwarf);

  // Innermost first: all but the last were inlined. Empty if nothing is known.
  std::vector<SourceFrame> FramesAt(uint64_t address);

 private:
  // A namespace, class or function, around the declarations in it.
  struct Scope {
    int parent;  // -1 at the top.
    const char* name;
  };
  struct Unit {
    RangeIndex<Dwarf_Die> functions;
    std::vector<Scope> scopes;
    std::unordered_map<const void*, int> scope_of_function;  // By DIE address.
  };

  const Unit& UnitOf(Dwarf_Die die);
  static void Scan(Dwarf_Die parent, int scope, int depth, Unit& unit,
                   std::vector<RangeIndex<Dwarf_Die>::Range>& functions);
  std::string SymbolOf(Dwarf_Die function);

  RangeIndex<Dwarf_Die> unit_ranges_;
  std::unordered_map<const Dwarf_CU*, Unit> units_;
};

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SYMBOLS_DWARF_INDEX_H_
