// libunwind takes one step with a marker in place of each register's value, and
// the rule is read off the markers that come out.

#include "unwind/dwarf_rules.h"

#include <libunwind.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <string_view>

#include "platform/cpu.h"
#include "platform/page.h"
#include "unwind/libunwind_runtime.h"

// Exported for users of the accessor interface, but declared in no header.
extern "C" int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t,
                                                  unw_dyn_info_t*,
                                                  unw_proc_info_t*, int, void*);

namespace heldmem {
namespace {

using cpu::DwarfFrame;

// A marker is "base number N, plus an offset", as an address that cannot exist.
// Bases are the registers, then the values that were loaded through a marker.
constexpr uint64_t kMarkerBit = uint64_t{1} << 62;
constexpr int kFirstLoadedBase = DwarfFrame::kPc + 1;
constexpr int kMaxLoads = 32;

constexpr uint64_t Marker(int base) {
  return kMarkerBit | static_cast<uint64_t>(base) << 32 | uint64_t{1} << 31;
}
int BaseOf(uint64_t value) {
  return value >> 40 == kMarkerBit >> 40 ? static_cast<int>(value >> 32 & 0xff)
                                         : -1;
}
int64_t OffsetOf(uint64_t value) {
  return static_cast<int64_t>(value - Marker(BaseOf(value)));
}

// One question to libunwind.
struct Query {
  const ElfLayout& layout;
  uintptr_t bias;
  uintptr_t address = 0;

  std::optional<uintptr_t> function_start = {};  // Of the entry that was found.
  uint64_t loads[kMaxLoads] = {};
  int load_count = 0;

  bool Readable(uintptr_t at) const {
    return (layout.FlagsAt(at - bias) & PF_R) != 0;
  }

  // The marker that `value` was loaded from, or 0.
  uint64_t SourceOf(uint64_t value) const {
    const int load = BaseOf(value) - kFirstLoadedBase;
    return load >= 0 && load < load_count && OffsetOf(value) == 0 ? loads[load]
                                                                  : 0;
  }
};

int FindProcedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t* info,
                  int need_unwind_info, void* argument) {
  Query& query = *static_cast<Query*>(argument);
  // The only form that linkers write: a sorted table of 32-bit offsets.
  struct IndexHeader {
    uint8_t version, pointer_encoding, count_encoding, table_encoding;
    int32_t eh_frame;
    uint32_t count;
  } header;
  const AddressRange index = query.layout.unwind_index;
  const uintptr_t start = query.bias + index.start;
  if (index.end - index.start < sizeof header || !query.Readable(start)) {
    return -UNW_ENOINFO;
  }
  memcpy(&header, reinterpret_cast<const void*>(start), sizeof header);
  if (header.version != 1 || (header.pointer_encoding & 7) != 3 ||
      header.count_encoding != 0x03 || header.table_encoding != 0x3b) {
    return -UNW_ENOINFO;
  }

  unw_dyn_info_t table = {};
  table.format = UNW_INFO_FORMAT_REMOTE_TABLE;
  table.start_ip = query.bias + query.layout.extent.start;
  table.end_ip = query.bias + query.layout.extent.end;
  table.u.rti.segbase = start;
  table.u.rti.table_data = start + sizeof header;
  table.u.rti.table_len = header.count;
  const int result = UNW_OBJ(dwarf_search_unwind_table)(
      space, ip, &table, info, need_unwind_info, argument);
  if (result < 0) return -UNW_EINVAL;  // Keeps libunwind from guessing.
  query.function_start = info->start_ip;
  return 0;
}

int AccessMemory(unw_addr_space_t, unw_word_t address, unw_word_t* value,
                 int write, void* argument) {
  Query& query = *static_cast<Query*>(argument);
  if (write != 0) return -UNW_EINVAL;
  if (BaseOf(address) >= 0 && query.load_count < kMaxLoads) {
    query.loads[query.load_count] = address;
    *value = Marker(kFirstLoadedBase + query.load_count++);
    return 0;
  }
  const bool crosses_page = PageStart(address + 7) != PageStart(address);
  if (!(query.Readable(address) || query.Readable(address + 7)) ||
      (crosses_page &&
       !(query.Readable(address) && query.Readable(address + 7)))) {
    return -UNW_EINVAL;
  }
  memcpy(value, reinterpret_cast<const void*>(address), sizeof *value);
  return 0;
}

int AccessRegister(unw_addr_space_t, unw_regnum_t number, unw_word_t* value,
                   int write, void* argument) {
  if (write != 0 || number < 0 || number > DwarfFrame::kPc) return -UNW_EBADREG;
  *value = number == DwarfFrame::kPc ? static_cast<Query*>(argument)->address
                                     : Marker(number);
  return 0;
}

unw_addr_space_t AddressSpace() {
  static constinit unw_addr_space_t space = nullptr;
  if (space == nullptr) {
    unw_accessors_t accessors = {};
    accessors.find_proc_info = FindProcedure;
    accessors.put_unwind_info = [](unw_addr_space_t, unw_proc_info_t*, void*) {
    };
    accessors.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*,
                                          void*) -> int {
      return -UNW_ENOINFO;
    };
    accessors.access_mem = AccessMemory;
    accessors.access_reg = AccessRegister;
    // A new address space caches nothing, and so locks nothing.
    space = unw_create_addr_space(&accessors, 0);
  }
  return space;
}

uint64_t Register(unw_cursor_t& cursor, int number) {
  unw_word_t value = 0;
  return unw_get_reg(&cursor, number, &value) == 0 ? value : 0;
}

FrameRule RuleAfterStep(const Query& query, unw_cursor_t& cursor) {
  const uint64_t cfa = Register(cursor, UNW_REG_SP);
  const auto saved = [&](int number) -> DwarfFrame::Saved {
    const uint64_t value = Register(cursor, number);
    return {.unchanged = value == Marker(number),
            .behind_itself = query.SourceOf(value) == Marker(number),
            .below_cfa = cfa - query.SourceOf(value)};
  };
  const uint64_t source = query.SourceOf(cfa);
  const uint64_t sum = source != 0 ? source : cfa;
  return cpu::RuleFor({.cfa_base = BaseOf(sum),
                       .cfa_offset = OffsetOf(sum),
                       .cfa_is_loaded = source != 0,
                       .pc = saved(UNW_REG_IP),
                       .fp = saved(DwarfFrame::kFp),
                       .spare = saved(DwarfFrame::kSpare)});
}

struct Description {
  std::optional<uintptr_t> function_start;  // Absent if DWARF says nothing.
  FrameRule rule;
};

Description AskLibunwind(const ElfLayout& layout, uintptr_t bias,
                         uintptr_t address) {
  ResetLibunwindPools();
  Query query = {.layout = layout, .bias = bias, .address = address};
  unw_cursor_t cursor;
  unw_addr_space_t space = AddressSpace();
  if (space == nullptr || unw_init_remote(&cursor, space, &query) != 0) {
    return {};
  }
  const int result = unw_step(&cursor);
  if (!query.function_start || result < 0) return {query.function_start, {}};
  if (unw_is_signal_frame(&cursor) > 0) {
    return {query.function_start, {.kind = FrameRule::kSignal}};
  }
  if (result == 0) {
    return {query.function_start, {.kind = FrameRule::kOutermost}};
  }
  return {query.function_start, RuleAfterStep(query, cursor)};
}

// Up to `limit` bytes of code that end at `pc`; none if it is execute-only.
std::string_view CodeBefore(const ElfLayout& layout, uintptr_t bias,
                            uintptr_t pc, size_t limit) {
  for (const ElfLayout::Segment& segment : layout.segments) {
    if (segment.range.Contains(pc - 1 - bias) && (segment.flags & PF_R) != 0) {
      const size_t size = std::min(limit, pc - bias - segment.range.start);
      return {reinterpret_cast<const char*>(pc - size), size};
    }
  }
  return {};
}

// Code without DWARF is walked only if it is seen to keep a frame pointer.
// Otherwise it may be an outer frame's, and callers would go missing unmarked.
FrameRule GuessRule(const ElfLayout& layout, uintptr_t bias, uintptr_t pc) {
  const std::string_view code = CodeBefore(layout, bias, pc, 64 << 10);
  const size_t found = code.rfind(cpu::kFramePointerPrologue);
  if (found == std::string_view::npos ||
      AskLibunwind(layout, bias, pc - code.size() + found).function_start) {
    return {};
  }
  return cpu::kFramePointerRule;
}

}  // namespace

CodeSite DescribeCode(const ElfLayout& layout, uintptr_t bias, uintptr_t pc,
                      bool interrupted, const FrameRule* without_dwarf) {
  const uintptr_t address = interrupted ? pc : pc - 1;
  if (!layout.code.Contains(address - bias)) return {};
  // With or without DWARF.
  using cpu::kSignalReturn;
  if (CodeBefore(layout, bias, pc + kSignalReturn.size(),
                 kSignalReturn.size()) == kSignalReturn) {
    return {pc, {.kind = FrameRule::kSignal}};
  }
  const Description found = AskLibunwind(layout, bias, address);
  if (!interrupted && found.rule.kind != FrameRule::kSignal &&
      !cpu::MayEndWithCall(CodeBefore(layout, bias, pc, cpu::kLongestCall))) {
    // A coroutine's first frame returns to the very start of a function.
    if (AskLibunwind(layout, bias, pc).function_start != pc) return {};
    return {pc, {.kind = FrameRule::kOutermost}};
  }
  // The signal trampoline's entry starts a byte before its symbol.
  if (found.rule.kind == FrameRule::kSignal) return {pc, found.rule};
  if (found.function_start) return {address, found.rule};
  return {address, without_dwarf != nullptr ? *without_dwarf
                                            : GuessRule(layout, bias, pc)};
}

}  // namespace heldmem
