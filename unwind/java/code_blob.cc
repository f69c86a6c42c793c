#include "unwind/java/code_blob.h"

#include <algorithm>

#include "base/text.h"

namespace heldmem {

std::optional<CodeBlob> CodeBlob::Holding(const VmReader& vm, uintptr_t pc) {
  const VmLayout::Code& at = vm.layout().code;
  for (const uintptr_t heap : at.heaps) {
    const uintptr_t low =
        VmReader::ReadTrusted(heap + at.heap_memory + at.space_low);
    if (pc < low ||
        pc >= VmReader::ReadTrusted(heap + at.heap_memory + at.space_high)) {
      continue;
    }
    // Each segment's byte says how far back to look for its block's start.
    constexpr uint8_t kFreeSegment = 0xff;
    const uintptr_t map =
        VmReader::ReadTrusted(heap + at.heap_segment_map + at.space_low);
    const uint32_t bits =
        VmReader::ReadTrusted<uint32_t>(heap + at.heap_segment_bits) % 64;
    uint64_t segment = (pc - low) >> bits;
    while (const auto back = vm.Read<uint8_t>(map + segment)) {
      if (back == kFreeSegment || back > segment) return std::nullopt;
      segment -= back;
    }
    return CodeBlob(vm, low + (segment << bits) + at.block_header_size);
  }
  return std::nullopt;
}

bool CodeBlob::NameStartsWith(std::string_view prefix) const {
  return vm_.Bytes(vm_.Read(header_ + at_.blob_name), prefix.size()) == prefix;
}

bool CodeBlob::NameContains(std::string_view part) const {
  Text<64> name;
  for (uintptr_t next = vm_.Read(header_ + at_.blob_name); !name.full();) {
    const char letter = vm_.Read<char>(next++);
    if (letter == '\0') break;
    name.Append(letter);
  }
  return name.view().find(part) != std::string_view::npos;
}

uint64_t CodeBlob::FrameBytes() const {
  return sizeof(uintptr_t) *
         std::max(0, vm_.Read<int32_t>(header_ + at_.blob_frame_words));
}

uint32_t CodeBlob::UpcallAnchorOffset() const {
  // It is in the header's last word. JDK 21 does not export that.
  const auto size = vm_.Read<uint16_t>(header_ + at_.blob_header_size);
  return vm_.Read<uint32_t>(header_ + size - sizeof(uintptr_t));
}

uintptr_t CodeBlob::Method() const { return vm_.Read(header_ + at_.method); }

uint32_t CodeBlob::ScopeOfCall(uintptr_t pc, uintptr_t sp,
                               bool may_be_patched) const {
  const uint32_t scope = ScopeAt(pc);
  if (scope != 0 || !may_be_patched) return scope;
  // A frame that awaits deoptimization returns to a handler, and holds the
  // address that it had.
  return ScopeAt(vm_.Read(sp + vm_.Read<int32_t>(header_ + at_.original_pc)));
}

Scope CodeBlob::ReadScope(uint32_t scope) const {
  uintptr_t position = AddressOf(at_.scopes) + scope;
  const uint32_t caller = vm_.TakeNumber(position);
  const uint64_t method = vm_.TakeNumber(position) - 1;
  return {vm_.Read(AddressOf(at_.metadata) + sizeof(uintptr_t) * method),
          static_cast<int32_t>(vm_.TakeNumber(position) - 1), caller};
}

uintptr_t CodeBlob::AddressOf(const VmLayout::Part& part) const {
  return (part.pointer ? vm_.Read(header_ + *part.pointer) : header_) +
         (part.distance32 ? vm_.Read<int32_t>(header_ + *part.distance32) : 0) +
         (part.distance16 ? vm_.Read<uint16_t>(header_ + *part.distance16) : 0);
}

uint32_t CodeBlob::ScopeAt(uintptr_t pc) const {
  const auto offset = static_cast<int64_t>(pc - AddressOf(at_.instructions));
  const uintptr_t points = AddressOf(at_.points);
  uint64_t low = 0;
  uint64_t high = (AddressOf(at_.points_end) - points) / sizeof(DebugPoint);
  while (low < high) {
    const uint64_t middle = (low + high) / 2;
    const auto point =
        vm_.Read<DebugPoint>(points + middle * sizeof(DebugPoint));
    if (point.code_offset == offset) return point.scope;
    if (point.code_offset > offset) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return 0;
}

}  // namespace heldmem
