#include "unwind/java/java_method.h"

#include <xxhash.h>

#include "base/text.h"
#include "unwind/java/method_name.h"
#include "unwind/runtime_frames.h"

namespace heldmem {
namespace {

// A frame as the JVM spells it.
struct Spelling {
  std::string_view type, method, file;
  uint32_t line;

  uint64_t Hash() const {
    uint64_t hash = line;
    for (const std::string_view text : {type, method, file}) {
      hash = XXH64(text.data(), text.size(), hash);
    }
    return hash;
  }
};

// Out of line, so that a frame seen lately needs no room for its name.
[[gnu::noinline]] std::optional<FrameId> Intern(const Spelling& frame) {
  const MethodName name = JavaMethodName(frame.type, frame.method, false);
  const SourceSite exact = {name.view(), Prefix(frame.file, 1024), frame.line};
  if (runtime_frames.frames().size() < RuntimeFrames::kPlenty) {
    return runtime_frames.FrameFor(exact);
  }
  if (const std::optional<FrameId> known = runtime_frames.Find(exact)) {
    return known;
  }
  // The classes of a family have files and lines of their own.
  const MethodName family = JavaMethodName(frame.type, frame.method, true);
  return runtime_frames.FrameFor(
      family.view() == name.view() ? exact : SourceSite{family.view(), "", 0});
}

}  // namespace

AddressRange JavaMethod::Bytecode() const {
  const uintptr_t start = constants_ + at_.bytecode;
  return {start, start + vm_.Read<uint16_t>(constants_ + at_.bytecode_size)};
}

std::optional<FrameId> JavaMethod::FrameAt(int32_t bytecode_index) const {
  const uintptr_t pool = vm_.Read(constants_ + at_.pool);
  const uintptr_t type = vm_.Read(pool + at_.pool_class);
  const std::string_view type_name = SymbolAt(type + at_.class_name);
  const std::string_view name = PoolSymbol(pool, constants_ + at_.name_index);
  if (type_name.empty() || name.empty()) return std::nullopt;
  const Spelling frame = {type_name, name, FileOf(type),
                          LineAt(bytecode_index)};
  return runtime_frames.Recall(frame.Hash(), [&] { return Intern(frame); })
      .value_or(kUnknownMethodFrame);
}

std::string_view JavaMethod::SymbolAt(uintptr_t pointer) const {
  const uintptr_t symbol = vm_.Read(pointer);
  return vm_.Bytes(symbol + at_.symbol_text,
                   vm_.Read<uint16_t>(symbol + at_.symbol_size));
}

std::string_view JavaMethod::PoolSymbol(uintptr_t pool,
                                        uintptr_t index_at) const {
  const auto index = vm_.Read<uint16_t>(index_at);
  if (index == 0) return "";
  return SymbolAt(pool + at_.pool_entries + sizeof(uintptr_t) * index);
}

std::string_view JavaMethod::FileOf(uintptr_t type) const {
  // The method's own pool may be that of an earlier version of its class.
  if (at_.file_index_is_in_pool) {
    const uintptr_t pool = vm_.Read(constants_ + at_.pool);
    return PoolSymbol(pool, pool + at_.file_index);
  }
  return PoolSymbol(vm_.Read(type + at_.class_pool), type + at_.file_index);
}

// The table follows the bytecode. Each entry is a step in index and line: one
// byte if both are small, or else an escape and two signed numbers.
uint32_t JavaMethod::LineAt(int32_t bytecode_index) const {
  constexpr uint8_t kEnd = 0, kEscape = 0xff;
  constexpr uint32_t kMostEntries = 1 << 16;
  if (bytecode_index < 0 ||
      (vm_.Read<uint16_t>(constants_ + at_.flags) & at_.has_lines_mask) == 0) {
    return 0;
  }
  uintptr_t position = Bytecode().end;
  const auto take_signed = [&] {
    const uint32_t number = vm_.TakeNumber(position);
    return (number >> 1) ^ -(number & 1);
  };
  uint32_t index = 0, line = 0, best_line = 0;
  int64_t best_index = -1;
  for (uint32_t i = 0; i < kMostEntries && best_index < bytecode_index; ++i) {
    const auto step = vm_.Read<uint8_t>(position++);
    if (step == kEnd) break;
    index += step == kEscape ? take_signed() : step >> 3;
    line += step == kEscape ? take_signed() : step & 7;
    // They need not be in order.
    if (index > best_index && index <= int64_t{bytecode_index}) {
      best_index = index;
      best_line = line;
    }
  }
  return best_line;
}

}  // namespace heldmem
