#include "unwind/call_frames.h"

#include <algorithm>
#include <cstring>
#include <ranges>

namespace heldmem {
namespace {

using cpu::FrameShape;
using cpu::Register;
using cpu::SavedRegister;

// Past its end it gives zeros, and has failed for good.
class DwarfReader {
 public:
  explicit DwarfReader(std::string_view bytes) : rest_(bytes) {}

  bool failed() const { return failed_; }
  bool empty() const { return rest_.empty(); }
  uintptr_t position() const {
    return reinterpret_cast<uintptr_t>(rest_.data());
  }

  std::string_view Take(uint64_t size) {
    failed_ |= size > rest_.size();
    size = std::min<uint64_t>(size, rest_.size());
    rest_.remove_prefix(size);
    return {rest_.data() - size, size};
  }

  template <typename T>
  T Fixed() {
    T value = 0;
    const std::string_view bytes = Take(sizeof value);
    if (bytes.size() == sizeof value) {
      memcpy(&value, bytes.data(), sizeof value);
    }
    return value;
  }

  uint64_t Unsigned() { return Varying(/*is_signed=*/false); }
  uint64_t Signed() { return Varying(/*is_signed=*/true); }

  // In one of the encodings DW_EH_PE_*. An indirect one is not followed.
  uint64_t Pointer(uint8_t encoding) {
    const uint64_t base = (encoding & 0x70) == 0x10 ? position() : 0;
    switch (encoding & 0x0f) {
      case 0x00:
      case 0x04:
      case 0x0c:
        return base + Fixed<uint64_t>();
      case 0x03:
        return base + Fixed<uint32_t>();
      case 0x0b:
        return base + Fixed<int32_t>();
      default:
        return Take(UINT64_MAX).size();
    }
  }

 private:
  uint64_t Varying(bool is_signed) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64;) {
      const auto byte = Fixed<uint8_t>();
      value |= uint64_t{byte & 0x7fU} << shift;
      shift += 7;
      if ((byte & 0x80) != 0) continue;
      if (is_signed && (byte & 0x40) != 0 && shift < 64) {
        value |= UINT64_MAX << shift;
      }
      break;
    }
    return value;
  }

  std::string_view rest_;
  bool failed_ = false;
};

DwarfReader EntryAt(const LoadedImage& image, uintptr_t address) {
  DwarfReader reader(image.From(address));
  return DwarfReader(reader.Take(reader.Fixed<uint32_t>()));
}

// What the entries of many functions share.
struct CommonEntry {
  uint64_t code_factor, data_factor;
  uint8_t pointer_encoding;
  bool has_augmentation, is_signal;
  DwarfReader program;
};

std::optional<CommonEntry> ReadCommonEntry(DwarfReader reader) {
  if (reader.Fixed<uint32_t>() != 0) return std::nullopt;
  const auto version = reader.Fixed<uint8_t>();
  DwarfReader letters = reader;
  while (reader.Fixed<char>() != 0) {
  }
  const uint64_t code_factor = reader.Unsigned();
  const uint64_t data_factor = reader.Signed();
  const uint64_t returns_through =
      version == 1 ? reader.Fixed<uint8_t>() : reader.Unsigned();
  const char first = letters.Fixed<char>();
  DwarfReader data(reader.Take(first == 'z' ? reader.Unsigned() : 0));
  CommonEntry entry = {code_factor,  data_factor, 0,
                       first == 'z', false,       reader};
  for (char letter = first; letter != 0; letter = letters.Fixed<char>()) {
    if (letter == 'R') entry.pointer_encoding = data.Fixed<uint8_t>();
    if (letter == 'P') data.Pointer(data.Fixed<uint8_t>());
    if (letter == 'L') data.Take(1);
    entry.is_signal |= letter == 'S';
  }
  if (version > 3 || (first != 'z' && first != 0) || reader.failed() ||
      data.failed() ||
      cpu::RegisterNumbered(returns_through) != Register::kPc) {
    return std::nullopt;
  }
  return entry;
}

// A register's value plus an offset, or the word at that address. A constant
// has kPc for its base.
struct Sum {
  Register base = Register::kOther;
  uint64_t offset = 0;
  bool is_loaded = false;
};

// Understands what compilers write for realigned stacks, and linkers for PLTs.
Sum Evaluate(DwarfReader expression, uintptr_t pc) {
  constexpr uint8_t kDeref = 0x06, kAnd = 0x1a, kPlus = 0x22, kShift = 0x24,
                    kAtLeast = 0x2a, kLiteral = 0x30, kRegister = 0x70;
  Sum stack[4];
  size_t depth = 0;
  while (!expression.empty()) {
    const auto op = expression.Fixed<uint8_t>();
    if (depth == std::size(stack) ||
        (depth > 0 && stack[depth - 1].is_loaded)) {
      return {};
    }
    if (op >= kLiteral && op < kLiteral + 32) {
      stack[depth++] = {Register::kPc, uint64_t{op} - kLiteral};
    } else if (op >= kRegister && op < kRegister + 32) {
      const Register base = cpu::RegisterNumbered(op - kRegister);
      stack[depth++] = {base,
                        expression.Signed() + (base == Register::kPc ? pc : 0)};
    } else if (op == kDeref && depth > 0) {
      stack[depth - 1].is_loaded = true;
    } else if (depth < 2 || stack[depth - 1].base != Register::kPc ||
               (op != kPlus && stack[depth - 2].base != Register::kPc)) {
      return {};
    } else {
      const uint64_t right = stack[--depth].offset;
      uint64_t& left = stack[depth - 1].offset;
      if (op != kPlus && op != kAnd && op != kShift && op != kAtLeast) {
        return {};
      }
      left = op == kPlus    ? left + right
             : op == kAnd   ? left & right
             : op == kShift ? left << right % 64
                            : static_cast<uint64_t>(left >= right);
    }
  }
  return depth == 1 ? stack[0] : Sum();
}

// Runs the instructions DW_CFA_* that apply up to one address.
class FrameProgram {
 public:
  FrameProgram(const CommonEntry& common, uintptr_t start, uintptr_t wanted)
      : common_(common), location_(start), wanted_(wanted) {}

  FrameShape Run(const DwarfReader& own) {
    if (!RunPart(common_.program)) return {};
    initial_ = now_;
    return RunPart(own) ? now_ : FrameShape();
  }

 private:
  bool RunPart(DwarfReader in) {
    while (!in.empty() && location_ <= wanted_) {
      if (!RunOne(in) || in.failed()) return false;
    }
    return true;
  }

  bool RunOne(DwarfReader& in) {
    const auto op = in.Fixed<uint8_t>();
    const uint8_t packed = op & 0x3f;
    switch (op < 0x40 ? op : op & 0xc0) {
      case 0x00:  // nop
      case 0x2d:  // negate_ra_state: every return address is stripped anyway.
        return true;
      case 0x2e:  // GNU_args_size
        in.Unsigned();
        return true;
      case 0x40:  // advance_loc, and its wider forms
        return Advance(packed);
      case 0x02:
        return Advance(in.Fixed<uint8_t>());
      case 0x03:
        return Advance(in.Fixed<uint16_t>());
      case 0x04:
        return Advance(in.Fixed<uint32_t>());
      case 0x80:  // offset
        return SaveAt(packed, in.Unsigned());
      case 0xc0:  // restore
        return Restore(packed);
      case 0x0a:  // remember_state
        if (depth_ == std::size(remembered_)) return false;
        remembered_[depth_++] = now_;
        return true;
      case 0x0b:  // restore_state
        if (depth_ == 0) return false;
        now_ = remembered_[--depth_];
        return true;
      case 0x0e:  // def_cfa_offset
        return SetCfa({now_.cfa_base, in.Unsigned()});
      case 0x13:  // def_cfa_offset_sf
        return SetCfa({now_.cfa_base, in.Signed() * common_.data_factor});
      case 0x0f:  // def_cfa_expression
        return SetCfa(Evaluate(DwarfReader(in.Take(in.Unsigned())), wanted_));
      default:
        return RunOnRegister(op, in.Unsigned(), in);
    }
  }

  bool RunOnRegister(uint8_t op, uint64_t number, DwarfReader& in) {
    const Register which = cpu::RegisterNumbered(number);
    SavedRegister saved = {SavedRegister::kLost};
    switch (op) {
      case 0x05:  // offset_extended
        return SaveAt(number, in.Unsigned());
      case 0x11:  // offset_extended_sf
        return SaveAt(number, in.Signed());
      case 0x06:  // restore_extended
        return Restore(number);
      case 0x0c:  // def_cfa
        return SetCfa({which, in.Unsigned()});
      case 0x12:  // def_cfa_sf
        return SetCfa({which, in.Signed() * common_.data_factor});
      case 0x0d:  // def_cfa_register
        return SetCfa({which, static_cast<uint64_t>(now_.cfa_offset)});
      case 0x07:  // undefined
        saved = {SavedRegister::kUndefined};
        break;
      case 0x08:  // same_value
        saved = {};
        break;
      case 0x09:  // register, val_offset and val_offset_sf
      case 0x14:
      case 0x15:
        in.Unsigned();
        break;
      case 0x16:  // val_expression
        in.Take(in.Unsigned());
        break;
      case 0x10:  // expression
        if (const Sum at = Evaluate(DwarfReader(in.Take(in.Unsigned())), 0);
            at.base == which && at.offset == 0 && !at.is_loaded) {
          saved = {SavedRegister::kBehindItself};
        }
        break;
      default:
        return false;
    }
    now_[which] = saved;
    return true;
  }

  bool Advance(uint64_t units) {
    location_ += units * common_.code_factor;
    return true;
  }

  bool SaveAt(uint64_t number, uint64_t units) {
    now_[cpu::RegisterNumbered(number)] = {
        SavedRegister::kBelowCfa,
        static_cast<int32_t>(-units * common_.data_factor)};
    return true;
  }

  bool Restore(uint64_t number) {
    now_[cpu::RegisterNumbered(number)] =
        initial_[cpu::RegisterNumbered(number)];
    return true;
  }

  bool SetCfa(Sum cfa) {
    now_.cfa_offset = static_cast<int32_t>(cfa.offset);
    now_.cfa_base = static_cast<uint64_t>(now_.cfa_offset) == cfa.offset
                        ? cfa.base
                        : Register::kOther;
    now_.cfa_is_loaded = cfa.is_loaded;
    return true;
  }

  const CommonEntry& common_;
  uintptr_t location_;
  const uintptr_t wanted_;
  FrameShape now_, initial_, remembered_[8];
  size_t depth_ = 0;
};

// The last entry that starts at or before `address`; or 0.
uintptr_t FindEntry(const LoadedImage& image, uintptr_t address) {
  // The only form that linkers write: a sorted table of 32-bit offsets.
  struct Row {
    int32_t function, entry;
  };
  if (image.layout.unwind_index.empty()) return 0;
  const uintptr_t start = image.bias + image.layout.unwind_index.start;
  DwarfReader index(image.From(start));
  if ((index.Fixed<uint32_t>() & 0xffff07ff) != 0x3b030301) return 0;
  index.Take(sizeof(int32_t));
  const std::string_view table =
      index.Take(index.Fixed<uint32_t>() * sizeof(Row));
  const auto row = [&](size_t i) {
    Row copy;
    memcpy(&copy, &table[i * sizeof copy], sizeof copy);
    return copy;
  };
  const auto numbers = std::views::iota(size_t{0}, table.size() / sizeof(Row));
  const size_t before =
      std::ranges::partition_point(
          numbers,
          [&](size_t i) { return start + row(i).function <= address; }) -
      numbers.begin();
  return before == 0 ? 0 : start + row(before - 1).entry;
}

AddressRange ReadableSegment(const LoadedImage& image, uintptr_t address) {
  for (const auto& [range, flags] : image.layout.segments) {
    if (range.Contains(address - image.bias) && (flags & PF_R) != 0) {
      return {image.bias + range.start, image.bias + range.end};
    }
  }
  return {};
}

std::string_view BytesOf(AddressRange range) {
  if (range.start == 0 || range.empty()) return {};
  return {reinterpret_cast<const char*>(range.start), range.size()};
}

}  // namespace

std::string_view LoadedImage::From(uintptr_t address) const {
  return BytesOf({address, ReadableSegment(*this, address).end});
}

std::string_view LoadedImage::Before(uintptr_t address) const {
  return BytesOf({ReadableSegment(*this, address - 1).start, address});
}

std::optional<CallFrame> FindCallFrame(const LoadedImage& image,
                                       uintptr_t address) {
  DwarfReader entry = EntryAt(image, FindEntry(image, address));
  const uintptr_t link = entry.position();
  const std::optional<CommonEntry> common =
      ReadCommonEntry(EntryAt(image, link - entry.Fixed<uint32_t>()));
  if (!common) return std::nullopt;
  const uintptr_t start = entry.Pointer(common->pointer_encoding);
  const uint64_t size = entry.Pointer(common->pointer_encoding & 0x0f);
  if (common->has_augmentation) entry.Take(entry.Unsigned());
  if (entry.failed() || address - start >= size) return std::nullopt;
  return {{start, common->is_signal,
           FrameProgram(*common, start, address).Run(entry)}};
}

}  // namespace heldmem
