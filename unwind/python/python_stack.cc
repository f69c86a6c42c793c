#include "unwind/python/python_stack.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <string_view>

#include "base/hash_index.h"
#include "base/text.h"
#include "unwind/python/line_table.h"
#include "unwind/runtime_frames.h"

namespace heldmem {
namespace {

constexpr uint8_t kOwnedByGenerator = 1, kOwnedByCall = 3;
constexpr size_t kLongestPythonName = 512;

// Its characters, of 1, 2 or 4 bytes each. Of a long one, the last.
struct PythonString {
  std::string_view bytes;
  size_t width = 1;
};

PythonString ReadString(const GuardedReader& memory, const PythonLayout& at,
                        uintptr_t pointer) {
  constexpr uint8_t kCompact = 0x20, kAscii = 0x40;
  const uintptr_t string = memory.Read(pointer);
  const auto state = memory.Read<uint8_t>(string + kPythonBytesAt);
  const size_t width = state >> 2 & 7;
  if ((state & kCompact) == 0 || !std::has_single_bit(width)) return {};
  const size_t length = memory.Read(string + kPythonLengthAt);
  const size_t kept = std::min(length, kLongestPythonName / width);
  const uintptr_t text =
      string + ((state & kAscii) != 0 ? at.ascii_text : at.wide_text);
  return {memory.Bytes(text + (length - kept) * width, kept * width), width};
}

using Utf8Name = Text<2 * kLongestPythonName + 1>;

void AppendUtf8(const PythonString& string, Utf8Name& text) {
  for (size_t at = 0; at < string.bytes.size(); at += string.width) {
    uint32_t point = 0;
    memcpy(&point, &string.bytes[at], string.width);
    // A byte of a path that is not UTF-8 is kept as one of these surrogates.
    if (point < 0x80 || point / 0x80 == 0xdc80 / 0x80) {
      text.Append(static_cast<char>(point));
      continue;
    }
    int more = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    text.Append(static_cast<char>(0xff80 >> more | point >> 6 * more));
    while (more-- > 0) {
      text.Append(static_cast<char>(0x80 | (point >> 6 * more & 63)));
    }
  }
}

// Out of line, so that a frame seen lately needs no room for its name.
[[gnu::noinline]] std::optional<FrameId> InternFunction(
    const PythonString& name, const PythonString& file, uint32_t line) {
  Utf8Name name_text, file_text;
  AppendUtf8(name, name_text);
  AppendUtf8(file, file_text);
  return runtime_frames.FrameFor({name_text.view(), file_text.view(), line,
                                  RuntimeFrameKind::kPythonFunction});
}

}  // namespace

PythonStack::PythonStack(const PythonLayout& layout, uintptr_t thread)
    : at_(layout) {
  if (thread == 0) return;
  next_ = memory_.Read(thread + at_.current_frame);
  if (at_.minor == 11 || at_.minor == 12) {
    next_ = memory_.Read(next_ + at_.in_c_frame);
  }
}

size_t PythonStack::Walk(CodeMap& code, AddressRange evaluator,
                         std::span<FrameId> frames) {
  if (next_ == 0) return WalkStack(code, frames);
  evaluator_ = evaluator;
  FindEntry();
  size_t depth = WalkStack(code, frames, nullptr, this);
  // Where the native frames break off, Python's go on after the marker.
  while (next_ != 0 && depth + 1 < frames.size()) {
    depth += TakeRun(frames.first(frames.size() - 1).subspan(depth));
  }
  if (next_ != 0 && depth < frames.size()) frames[depth++] = kTruncatedFrame;
  return depth;
}

uint64_t PythonStack::HashPosition() const {
  constexpr int kFrames = 4;
  uint64_t hash = 0;
  uintptr_t frame = next_;
  for (int i = 0; i < kFrames && frame != 0; ++i) {
    if (!IsEntry(frame)) {
      hash =
          SpreadBits(hash ^ hash >> 32 ^ memory_.Read(frame + at_.code) << 16 ^
                     memory_.Read<uint32_t>(frame + at_.instruction));
    }
    frame = memory_.Read(frame + at_.previous);
  }
  return hash;
}

bool PythonStack::IsEntry(uintptr_t frame) const {
  return at_.minor >= 12 &&
         memory_.Read<uint8_t>(frame + at_.entry_mark) >= kOwnedByCall;
}

void PythonStack::FindEntry() {
  if (at_.minor < 12) return;
  for (entry_ = next_; entry_ != 0 && !IsEntry(entry_) && steps_left_ > 0;
       --steps_left_) {
    entry_ = memory_.Read(entry_ + at_.previous);
  }
}

bool PythonStack::AreRunBy(uintptr_t pc, AddressRange extent) const {
  if (next_ == 0) return false;
  // A run that is too long to follow fills the stack from the first call on.
  if (at_.minor >= 12 && steps_left_ > 0) return extent.Contains(entry_);
  return evaluator_.Contains(pc - 1);
}

size_t PythonStack::TakeRun(std::span<FrameId> frames) {
  size_t count = 0;
  // Hidden frames take no room, so a cycle of them must end too.
  for (size_t steps = 2 * frames.size() + 1;
       next_ != 0 && count < frames.size();) {
    const uintptr_t frame = next_;
    next_ = --steps > 0 ? memory_.Read(frame + at_.previous) : 0;
    if (IsEntry(frame)) break;
    if (const FrameId id = Describe(frame); id != kHiddenFrame) {
      frames[count++] = id;
    }
    if (at_.minor < 11 ||
        (at_.minor == 11 &&
         memory_.Read<uint8_t>(frame + at_.entry_mark) != 0)) {
      break;
    }
  }
  if (count == 0 && steps_left_ > 0) --steps_left_;
  if (count == 0 && steps_left_ == 0) next_ = 0;
  if (count < frames.size()) FindEntry();
  return count;
}

// By name, since a program may have its own copy of the type.
bool PythonStack::IsCode(uintptr_t object) {
  const uintptr_t type = memory_.Read(object + kPythonTypeAt);
  if (type != code_type_ &&
      memory_.Bytes(memory_.Read(type + kPythonTypeNameAt), 5) ==
          kCodeTypeName) {
    code_type_ = type;
  }
  return type == code_type_;
}

FrameId PythonStack::Describe(uintptr_t frame) {
  constexpr uintptr_t kTagBits = 7;
  constexpr size_t kLongestLineTable = 16 << 20, kHashedOfTable = 64;
  const uintptr_t code = memory_.Read(frame + at_.code) & ~kTagBits;
  if (!IsCode(code)) return kUnknownFunctionFrame;

  int64_t offset;
  if (at_.minor < 11) {
    offset = int64_t{memory_.Read<int32_t>(frame + at_.instruction)} *
             (at_.minor == 10 ? 2 : 1);
  } else {
    offset = static_cast<int64_t>(memory_.Read(frame + at_.instruction) - code -
                                  at_.bytecode);
    const uintptr_t owner_at =
        frame + at_.entry_mark + (at_.minor == 11 ? 1 : 0);
    // It has not begun, or only cleans up after an __init__.
    if (offset <
            int64_t{2} * memory_.Read<int32_t>(code + at_.first_traceable) &&
        memory_.Read<uint8_t>(owner_at) != kOwnedByGenerator) {
      return kHiddenFrame;
    }
  }

  const PythonString name = ReadString(memory_, at_, code + at_.name);
  const PythonString file = ReadString(memory_, at_, code + at_.file);
  if (name.bytes.empty()) return kUnknownFunctionFrame;
  const auto first_line = memory_.Read<int32_t>(code + at_.first_line);
  const uintptr_t table = memory_.Read(code + at_.line_table) + kPythonBytesAt;
  const size_t table_size =
      std::min(memory_.Read(table - kPythonBytesAt + kPythonLengthAt),
               kLongestLineTable);

  // By contents too, since other code may come to have these addresses.
  uint64_t hash = SpreadBits(table ^ table_size << 40) ^
                  static_cast<uint64_t>(offset) << 32 ^ first_line;
  for (const std::string_view text :
       {name.bytes, file.bytes,
        memory_.Bytes(table, std::min(table_size, kHashedOfTable))}) {
    hash =
        SpreadBits(hash ^ hash >> 32) ^ XXH3_64bits(text.data(), text.size());
  }
  const auto intern = [&] {
    return InternFunction(
        name, file,
        PythonLineAt(memory_, at_.minor, {table, table + table_size},
                     first_line, offset));
  };
  return runtime_frames.Recall(hash, intern).value_or(kUnknownFunctionFrame);
}

}  // namespace heldmem
