#include "unwind/python/line_table.h"

#include <algorithm>

namespace heldmem {
namespace {

// Pairs of a step in bytecode and one in lines. In 3.9 the line changes after
// the step, and in 3.10 before it.
int64_t LinesInPairs(const GuardedReader& memory, int minor, AddressRange table,
                     int64_t offset) {
  constexpr int8_t kNoLine = -128;
  int64_t lines = 0, reached = 0;
  for (uintptr_t at = table.start; at + 1 < table.end && reached <= offset;
       at += 2) {
    reached += memory.Read<uint8_t>(at);
    const auto step = memory.Read<int8_t>(at + 1);
    if (minor == 9 ? reached <= offset : step != kNoLine) lines += step;
  }
  return lines;
}

// Six bits to a byte, the lowest first, and the sign below them all.
int64_t SignedNumberAt(const GuardedReader& memory, uintptr_t at) {
  constexpr uint8_t kMore = 64;
  int64_t bits = 0;
  for (int shift = 0; shift < 36; shift += 6) {
    const auto byte = memory.Read<uint8_t>(at++);
    bits |= int64_t{byte % kMore} << shift;
    if ((byte & kMore) == 0) break;
  }
  return bits % 2 == 0 ? bits / 2 : -(bits / 2);
}

// Only an entry's first byte has its top bit set. The next four bits are its
// form, and the last three how many instructions it covers, less one.
int64_t LinesInLocations(const GuardedReader& memory, AddressRange table,
                         int64_t offset) {
  constexpr int kOneLine = 10, kNoColumns = 13, kNoLocation = 15;
  int64_t lines = 0, reached = 0;
  for (uintptr_t at = table.start; at < table.end && reached <= offset; ++at) {
    const auto byte = memory.Read<uint8_t>(at);
    if (byte < 0x80) continue;
    reached += int64_t{2} * (byte % 8 + 1);
    const int form = byte / 8 % 16;
    if (form < kOneLine || form == kNoLocation) continue;
    lines +=
        form < kNoColumns ? form - kOneLine : SignedNumberAt(memory, at + 1);
  }
  return lines;
}

}  // namespace

uint32_t PythonLineAt(const GuardedReader& memory, int minor,
                      AddressRange table, int32_t first_line, int64_t offset) {
  const int64_t lines = minor < 11 ? LinesInPairs(memory, minor, table, offset)
                                   : LinesInLocations(memory, table, offset);
  return std::clamp<int64_t>(first_line + lines, 0, INT32_MAX);
}

}  // namespace heldmem
