#include "unwind/java/downcall.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/hash_index.h"
#include "platform/cpu.h"
#include "platform/page.h"

namespace heldmem {
namespace {

// HotSpot's PcDesc. They are sorted by offset.
struct DebugPoint {
  int32_t code_offset;
  int32_t scope;  // 0 for none.
  int32_t unused[2];
};

// The tables of a compiled method. They stay while it is on this stack.
struct CompiledMethod {
  uintptr_t code, points, points_end, scopes, metadata;
};

class VmReader {
 public:
  explicit VmReader(const VmLayout& layout) : at_(layout) {}

  // Zero if it is not mapped.
  template <typename T = uintptr_t>
  T Read(uintptr_t address) {
    T value = {};
    if (CanRead(address) && CanRead(address + sizeof value - 1)) {
      memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
    }
    return value;
  }

  // The piece of generated code that holds `pc`, if its name starts with
  // `name`; or 0.
  uintptr_t BlobAt(uintptr_t pc, std::string_view name) {
    constexpr uint32_t kMostHeaps = 8;
    const uintptr_t heaps = Read(at_.heaps);
    const uint32_t count = Read<uint32_t>(heaps + at_.array_size);
    for (uint64_t i = 0; i < std::min(count, kMostHeaps); ++i) {
      const uintptr_t blob =
          BlobIn(Read(Read(heaps + at_.array_items) + 8 * i), pc);
      if (blob == 0) continue;
      uintptr_t letter = Read(blob + at_.blob_name);
      const auto is_next = [&](char c) { return Read<char>(letter++) == c; };
      return std::ranges::all_of(name, is_next) ? blob : 0;
    }
    return 0;
  }

  CompiledMethod TablesOf(uintptr_t blob) {
    const auto offset = [&](uint64_t field) {
      return Read<uint32_t>(blob + field);
    };
    if (const auto& apart = at_.apart) {
      const uintptr_t data = Read(blob + apart->immutable_data);
      const uintptr_t scopes = data + offset(apart->scopes_offset);
      return {
          blob + offset(apart->code_offset), data + offset(at_.points_offset),
          scopes, scopes,
          Read(blob + apart->mutable_data) + offset(apart->relocation_size)};
    }
    if (const auto& behind = at_.behind) {
      return {Read(blob + behind->code), blob + offset(at_.points_offset),
              blob + offset(behind->dependencies_offset),
              Read(blob + behind->scopes),
              blob + offset(behind->metadata_offset)};
    }
    return {};
  }

  // The first point at or after `pc`.
  DebugPoint PointFrom(const CompiledMethod& method, uintptr_t pc) {
    uint64_t low = 0;
    uint64_t high = (method.points_end - method.points) / sizeof(DebugPoint);
    DebugPoint found = {};
    while (low < high) {
      const uint64_t middle = (low + high) / 2;
      const auto point =
          Read<DebugPoint>(method.points + middle * sizeof(DebugPoint));
      if (method.code + point.code_offset >= pc) {
        found = point;
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return found;
  }

  // Calls `visit` with the index, the method and the bytecode index of each
  // frame that is inlined at `point`, innermost first. Returns how many.
  template <typename Visit>
  size_t ForEachScope(const CompiledMethod& compiled, DebugPoint point,
                      Visit visit) {
    constexpr size_t kMostInlined = 256;
    size_t count = 0;
    for (uint32_t scope = point.scope; scope != 0 && count < kMostInlined;) {
      uintptr_t position = compiled.scopes + scope;
      scope = TakeNumber(position);
      const uint64_t method = TakeNumber(position) - 1;
      const auto index = static_cast<jint>(TakeNumber(position) - 1);
      visit(count++, Read(compiled.metadata + 8 * method), index);
    }
    return count;
  }

  jmethodID IdOf(uintptr_t method) {
    const uintptr_t constants = Read(method + at_.method_constants);
    const uintptr_t type =
        Read(Read(constants + at_.constants_pool) + at_.pool_class);
    // Its first word is its size.
    const uintptr_t ids = Read(type + at_.class_method_ids);
    const uint64_t number = Read<uint16_t>(constants + at_.constants_number);
    return reinterpret_cast<jmethodID>(
        number < Read(ids) ? Read(ids + 8 * (number + 1)) : 0);
  }

 private:
  bool CanRead(uintptr_t address) {
    const uintptr_t page = PageStart(address);
    uintptr_t& known = readable_[SpreadBits(page) >> 60];
    if (page == 0 || (known != page && !IsReadable(page))) return false;
    known = page;
    return true;
  }

  uintptr_t BlobIn(uintptr_t heap, uintptr_t pc) {
    const uintptr_t low = Read(heap + at_.heap_memory + at_.space_low);
    if (pc < low || pc >= Read(heap + at_.heap_memory + at_.space_high)) {
      return 0;
    }
    // Each segment's byte says how far back to look for its block's start.
    constexpr uint8_t kFreeSegment = 0xff;
    const uintptr_t map = Read(heap + at_.heap_segment_map + at_.space_low);
    const uint32_t bits = Read<uint32_t>(heap + at_.heap_segment_bits) % 64;
    uint64_t segment = (pc - low) >> bits;
    while (const auto back = Read<uint8_t>(map + segment)) {
      if (back == kFreeSegment || back > segment) return 0;
      segment -= back;
    }
    const uint64_t header_size = at_.block_used / 8 * 8 + 8;
    return low + (segment << bits) + header_size;
  }

  // HotSpot's UNSIGNED5 coding, as it is from JDK 20.
  uint32_t TakeNumber(uintptr_t& position) {
    constexpr uint32_t kLastDigits = 191;
    uint32_t number = 0;
    for (int i = 0; i < 5; ++i) {
      const uint32_t digit = Read<uint8_t>(position++) - 1U;
      number += digit << (6 * i);
      if (digit < kLastDigits) break;
    }
    return number;
  }

  const VmLayout& at_;
  std::array<uintptr_t, 16> readable_ = {};
};

}  // namespace

[[gnu::noinline]] size_t CorrectDowncall(const VmLayout& layout,
                                         const cpu::CallerFrame& top,
                                         std::span<CallFrame> frames,
                                         size_t count) {
  VmReader vm(layout);
  if (vm.BlobAt(top.pc, "nep_invoker") == 0) return count;
  // The stub keeps a frame pointer.
  const uintptr_t pc = vm.Read(top.fp + offsetof(cpu::FrameRecord, pc));
  const uintptr_t blob = vm.BlobAt(pc, "nmethod");
  if (blob == 0) return count;
  const CompiledMethod caller = vm.TablesOf(blob);
  const DebugPoint right = vm.PointFrom(caller, pc);
  if (caller.code + right.code_offset != pc) return count;

  uintptr_t outermost = 0;
  const size_t added = vm.ForEachScope(
      caller, right,
      [&](size_t, uintptr_t method, jint) { outermost = method; });
  bool as_told = true;
  // Where nothing follows, only the compiled method itself was reported.
  const size_t removed = std::max<size_t>(
      1, vm.ForEachScope(caller, vm.PointFrom(caller, pc + 1),
                         [&](size_t i, uintptr_t method, jint index) {
                           as_told = as_told && i < count &&
                                     frames[i].bytecode_index == index &&
                                     frames[i].method == vm.IdOf(method);
                         }));
  if (!as_told || added == 0 || added > frames.size() ||
      frames[removed - 1].method != vm.IdOf(outermost)) {
    return count;
  }

  const size_t kept = std::min(count - removed, frames.size() - added);
  memmove(frames.data() + added, frames.data() + removed,
          kept * sizeof(CallFrame));
  vm.ForEachScope(caller, right, [&](size_t i, uintptr_t method, jint index) {
    frames[i] = {index, vm.IdOf(method)};
  });
  if (count < frames.size()) return added + kept;
  // A stack that was cut must still fill the buffer, to be marked so.
  std::ranges::fill(frames.subspan(added + kept), CallFrame{});
  return count;
}

}  // namespace heldmem
