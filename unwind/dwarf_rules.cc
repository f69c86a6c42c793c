// libunwind takes one step with a marker in place of each register's value, and
// the rule is read off the markers that come out.

#include "unwind/dwarf_rules.h"

#include <libunwind.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <string_view>

#include "base/syscall.h"
#include "unwind/libunwind_runtime.h"

// Exported for users of the accessor interface, but declared in no header.
extern "C" int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t,
                                                  unw_dyn_info_t*,
                                                  unw_proc_info_t*, int, void*);

namespace heldmem {
namespace {

// A marker is "base number N, plus an offset", as an address that cannot exist.
// Bases are the registers, then the values that were loaded through a marker.
constexpr uint64_t kMarkerBit = uint64_t{1} << 62;
constexpr int kFirstLoadedBase = UNW_X86_64_RIP + 1;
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
struct Trial {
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
  Trial& trial = *static_cast<Trial*>(argument);
  // The only form that linkers write: a sorted table of 32-bit offsets.
  struct IndexHeader {
    uint8_t version, pointer_encoding, count_encoding, table_encoding;
    int32_t eh_frame;
    uint32_t count;
  } header;
  const AddressRange index = trial.layout.unwind_index;
  const uintptr_t start = trial.bias + index.start;
  if (index.end - index.start < sizeof header || !trial.Readable(start)) {
    return -UNW_ENOINFO;
  }
  memcpy(&header, reinterpret_cast<const void*>(start), sizeof header);
  if (header.version != 1 || (header.pointer_encoding & 7) != 3 ||
      header.count_encoding != 0x03 || header.table_encoding != 0x3b) {
    return -UNW_ENOINFO;
  }

  unw_dyn_info_t table = {};
  table.format = UNW_INFO_FORMAT_REMOTE_TABLE;
  table.start_ip = trial.bias + trial.layout.extent.start;
  table.end_ip = trial.bias + trial.layout.extent.end;
  table.u.rti.segbase = start;
  table.u.rti.table_data = start + sizeof header;
  table.u.rti.table_len = header.count;
  const int result = UNW_OBJ(dwarf_search_unwind_table)(
      space, ip, &table, info, need_unwind_info, argument);
  if (result < 0) return -UNW_EINVAL;  // Keeps libunwind from guessing.
  trial.function_start = info->start_ip;
  return 0;
}

int AccessMemory(unw_addr_space_t, unw_word_t address, unw_word_t* value,
                 int write, void* argument) {
  Trial& trial = *static_cast<Trial*>(argument);
  if (write != 0) return -UNW_EINVAL;
  if (BaseOf(address) >= 0 && trial.load_count < kMaxLoads) {
    trial.loads[trial.load_count] = address;
    *value = Marker(kFirstLoadedBase + trial.load_count++);
    return 0;
  }
  const bool crosses_page = PageStart(address + 7) != PageStart(address);
  if (!(trial.Readable(address) || trial.Readable(address + 7)) ||
      (crosses_page &&
       !(trial.Readable(address) && trial.Readable(address + 7)))) {
    return -UNW_EINVAL;
  }
  memcpy(value, reinterpret_cast<const void*>(address), sizeof *value);
  return 0;
}

int AccessRegister(unw_addr_space_t, unw_regnum_t number, unw_word_t* value,
                   int write, void* argument) {
  if (write != 0 || number < 0 || number > UNW_X86_64_RIP) return -UNW_EBADREG;
  *value = number == UNW_X86_64_RIP ? static_cast<Trial*>(argument)->address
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

uint32_t SlotOf(const Trial& trial, unw_cursor_t& cursor, int number,
                uint64_t cfa) {
  const uint64_t value = Register(cursor, number);
  if (value == Marker(number)) return FrameRule::kUnchanged;
  const uint64_t depth = cfa - trial.SourceOf(value);
  return depth > 0 && depth % 8 == 0 && depth / 8 < FrameRule::kLost
             ? static_cast<uint32_t>(depth / 8)
             : FrameRule::kLost;
}

FrameRule RuleAfterStep(const Trial& trial, unw_cursor_t& cursor) {
  const uint64_t cfa = Register(cursor, UNW_REG_SP);
  if (trial.SourceOf(Register(cursor, UNW_REG_IP)) != cfa - 8) return {};

  FrameRule rule = {.rbp_slot = SlotOf(trial, cursor, UNW_X86_64_RBP, cfa),
                    .rbx_slot = SlotOf(trial, cursor, UNW_X86_64_RBX, cfa)};
  int64_t offset = OffsetOf(cfa);
  if (BaseOf(cfa) == UNW_X86_64_RSP) {
    rule.kind = FrameRule::kFromRsp;
  } else if (BaseOf(cfa) == UNW_X86_64_RBP) {
    rule.kind = FrameRule::kFromRbp;
  } else if (BaseOf(cfa) == UNW_X86_64_RBX) {
    rule.kind = FrameRule::kFromRbx;
  } else if (BaseOf(trial.SourceOf(cfa)) == UNW_X86_64_RBP &&
             trial.SourceOf(Register(cursor, UNW_X86_64_RBP)) ==
                 Marker(UNW_X86_64_RBP)) {
    rule.kind = FrameRule::kRealigned;
    offset = -OffsetOf(trial.SourceOf(cfa));
  }
  if (offset < 0 || offset % 8 != 0 ||
      offset / 8 > FrameRule::kMaxOffsetWords) {
    return {};
  }
  rule.offset_words = static_cast<uint32_t>(offset / 8);
  return rule;
}

struct Description {
  std::optional<uintptr_t> function_start;  // Absent if DWARF says nothing.
  FrameRule rule;
};

Description AskLibunwind(const ElfLayout& layout, uintptr_t bias,
                         uintptr_t address) {
  ResetLibunwindPools();
  Trial trial = {.layout = layout, .bias = bias, .address = address};
  unw_cursor_t cursor;
  unw_addr_space_t space = AddressSpace();
  if (space == nullptr || unw_init_remote(&cursor, space, &trial) != 0) {
    return {};
  }
  const int result = unw_step(&cursor);
  if (!trial.function_start || result < 0) return {trial.function_start, {}};
  if (unw_is_signal_frame(&cursor) > 0) {
    return {trial.function_start, {.kind = FrameRule::kSignal}};
  }
  if (result == 0) {
    return {trial.function_start, {.kind = FrameRule::kOutermost}};
  }
  return {trial.function_start, RuleAfterStep(trial, cursor)};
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

// Whether `code` could end with a call: E8 and four bytes, or FF /2.
bool MayEndWithCall(std::string_view code) {
  const auto back = [&](size_t distance) {
    return static_cast<uint8_t>(code[code.size() - distance]);
  };
  if (code.size() < 7 || back(5) == 0xe8) return true;
  return std::ranges::any_of(
      std::array<size_t, 5>{2, 3, 4, 6, 7}, [&](size_t length) {
        return back(length) == 0xff && (back(length - 1) & 0x38) == 0x10;
      });
}

// Code without DWARF is walked only if it is seen to keep a frame pointer.
// Otherwise rbp may be an outer frame's, and callers would go missing unmarked.
FrameRule GuessRule(const ElfLayout& layout, uintptr_t bias, uintptr_t pc) {
  const std::string_view code = CodeBefore(layout, bias, pc, 64 << 10);
  const size_t found = code.rfind("\x55\x48\x89\xe5");  // push; mov %rsp,%rbp
  if (found == std::string_view::npos ||
      AskLibunwind(layout, bias, pc - code.size() + found).function_start) {
    return {};
  }
  return kFramePointerRule;
}

}  // namespace

CodeSite DescribeCode(const ElfLayout& layout, uintptr_t bias, uintptr_t pc,
                      bool interrupted) {
  const uintptr_t address = interrupted ? pc : pc - 1;
  if (!layout.code.Contains(address - bias)) return {};
  // mov $15, %rax; syscall: the way back from a signal handler, with or without
  // DWARF.
  constexpr std::string_view kSignalReturn("\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9);
  if (CodeBefore(layout, bias, pc + kSignalReturn.size(),
                 kSignalReturn.size()) == kSignalReturn) {
    return {pc, {.kind = FrameRule::kSignal}};
  }
  const Description found = AskLibunwind(layout, bias, address);
  if (!interrupted && found.rule.kind != FrameRule::kSignal &&
      !MayEndWithCall(CodeBefore(layout, bias, pc, 7))) {
    // A coroutine's first frame returns to the very start of a function.
    if (AskLibunwind(layout, bias, pc).function_start != pc) return {};
    return {pc, {.kind = FrameRule::kOutermost}};
  }
  // The signal trampoline's entry starts a byte before its symbol.
  if (found.rule.kind == FrameRule::kSignal) return {pc, found.rule};
  return {address,
          found.function_start ? found.rule : GuessRule(layout, bias, pc)};
}

}  // namespace heldmem
