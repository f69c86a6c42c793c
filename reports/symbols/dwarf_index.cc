#include "reports/symbols/dwarf_index.h"

#include <dwarf.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace heldmem::reports {
namespace {

using DieRange = RangeIndex<Dwarf_Die>::Range;

// Bounds the walks through a damaged file.
constexpr int kMaxNesting = 256;
constexpr int kMaxReferences = 8;

void AddRanges(Dwarf_Die die, std::vector<DieRange>& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  ptrdiff_t next = 0;
  while ((next = dwarf_ranges(&die, next, &base, &start, &end)) > 0) {
    // Linkers move the code that they discard to address 0 or 1.
    if (start > 1) ranges.push_back({start, end, die});
  }
}

Dwarf_Word Number(Dwarf_Die die, int name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &number);
  return number;
}

// The inlined call or block directly in `parent` that holds `address`.
std::optional<Dwarf_Die> ChildAt(Dwarf_Die parent, uint64_t address) {
  Dwarf_Die child;
  if (dwarf_child(&parent, &child) != 0) return std::nullopt;
  do {
    const int tag = dwarf_tag(&child);
    if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
        dwarf_haspc(&child, address) == 1) {
      return child;
    }
  } while (dwarf_siblingof(&child, &child) == 0);
  return std::nullopt;
}

std::string_view OrEmpty(const char* text) {
  return text != nullptr ? text : "";
}

std::string_view CallFile(Dwarf_Die call) {
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (dwarf_hasattr(&call, DW_AT_call_file) == 0 ||
      dwarf_diecu(&call, &unit, nullptr, nullptr) == nullptr ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return "";
  }
  return OrEmpty(
      dwarf_filesrc(files, Number(call, DW_AT_call_file), nullptr, nullptr));
}

// Where a function was declared, which is where its namespace shows.
Dwarf_Die Declaration(Dwarf_Die die) {
  for (int i = 0; i < kMaxReferences; ++i) {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if ((dwarf_attr(&die, DW_AT_abstract_origin, &attribute) == nullptr &&
         dwarf_attr(&die, DW_AT_specification, &attribute) == nullptr) ||
        dwarf_formref_die(&attribute, &target) == nullptr) {
      break;
    }
    die = target;
  }
  return die;
}

// What a DIE adds to the names declared in it, or null if it is no scope. A
// type with functions but no name is nearly always a lambda's.
const char* ScopeName(Dwarf_Die die) {
  const char* fallback = nullptr;
  switch (dwarf_tag(&die)) {
    case DW_TAG_namespace:
      fallback = "(anonymous namespace)";
      break;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_subprogram:
      fallback = "{lambda}";
      break;
    default:
      return nullptr;
  }
  const char* name = dwarf_diename(&die);
  return name != nullptr ? name : fallback;
}

}  // namespace

DwarfIndex::DwarfIndex(Dwarf* dwarf) {
  std::vector<DieRange> ranges;
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  while (dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) ==
         0) {
    if (die.addr != nullptr) AddRanges(die, ranges);
  }
  unit_ranges_ = RangeIndex<Dwarf_Die>(std::move(ranges));
}

std::vector<SourceFrame> DwarfIndex::FramesAt(uint64_t address) {
  const Dwarf_Die* found = unit_ranges_.Find(address);
  if (found == nullptr) return {};
  Dwarf_Die unit = *found;

  // Outermost first, for now. Each call gives the line of the frame around it.
  std::vector<SourceFrame> frames(1);
  if (const Dwarf_Die* function = UnitOf(unit).functions.Find(address)) {
    frames.back().symbol = SymbolOf(*function);
    std::optional<Dwarf_Die> scope = ChildAt(*function, address);
    for (int depth = 0; scope && depth < kMaxNesting; ++depth) {
      if (dwarf_tag(&*scope) == DW_TAG_inlined_subroutine) {
        frames.back().file = CallFile(*scope);
        frames.back().line = Number(*scope, DW_AT_call_line);
        frames.emplace_back().symbol = SymbolOf(*scope);
      }
      scope = ChildAt(*scope, address);
    }
  }
  if (Dwarf_Line* line = dwarf_getsrc_die(&unit, address)) {
    int number = 0;
    dwarf_lineno(line, &number);
    frames.back().file = OrEmpty(dwarf_linesrc(line, nullptr, nullptr));
    frames.back().line = std::max(number, 0);
  }
  std::ranges::reverse(frames);
  return frames;
}

const DwarfIndex::Unit& DwarfIndex::UnitOf(Dwarf_Die die) {
  const auto [entry, added] = units_.try_emplace(die.cu);
  Unit& unit = entry->second;
  Dwarf_Die root;
  if (added && dwarf_diecu(&die, &root, nullptr, nullptr) != nullptr) {
    std::vector<DieRange> functions;
    Scan(root, -1, 0, unit, functions);
    unit.functions = RangeIndex<Dwarf_Die>(std::move(functions));
  }
  return unit;
}

void DwarfIndex::Scan(Dwarf_Die parent, int scope, int depth, Unit& unit,
                      std::vector<DieRange>& functions) {
  Dwarf_Die die;
  if (depth > kMaxNesting || dwarf_child(&parent, &die) != 0) return;
  do {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_subprogram) {
      AddRanges(die, functions);
      unit.scope_of_function[die.addr] = scope;
    }
    if (dwarf_haschildren(&die) <= 0) continue;
    if (tag == DW_TAG_lexical_block) {
      Scan(die, scope, depth + 1, unit, functions);
    } else if (const char* name = ScopeName(die)) {
      unit.scopes.push_back({scope, name});
      Scan(die, static_cast<int>(unit.scopes.size()) - 1, depth + 1, unit,
           functions);
    }
  } while (dwarf_siblingof(&die, &die) == 0);
}

std::string DwarfIndex::SymbolOf(Dwarf_Die function) {
  for (const int name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    Dwarf_Attribute attribute;
    const char* symbol =
        dwarf_formstring(dwarf_attr_integrate(&function, name, &attribute));
    // In C this is an assembler alias, such as glibc's __GI_ names.
    if (OrEmpty(symbol).starts_with("_Z")) return symbol;
  }
  // GCC gives no linkage name to what is local to a file, and that includes
  // std::vector<T> when T is.
  std::string name(OrEmpty(dwarf_diename(&function)));
  if (name.empty()) return name;
  const Dwarf_Die declaration = Declaration(function);
  const Unit& unit = UnitOf(declaration);
  const auto found = unit.scope_of_function.find(declaration.addr);
  if (found == unit.scope_of_function.end()) return name;
  for (int at = found->second; at >= 0; at = unit.scopes[at].parent) {
    name.insert(0, "::").insert(0, unit.scopes[at].name);
  }
  return name;
}

}  // namespace heldmem::reports
