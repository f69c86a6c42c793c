#include "allocator/trigger/blocked_call.h"

#include "base/file.h"
#include "base/text.h"

namespace heldmem {
namespace {

uint64_t TakeHexadecimal(std::string_view& line) {
  uint64_t value = 0;
  for (const char digit : TakeField(line, " \n")) {
    if (digit != 'x') {
      value = value * 16 + (digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
  }
  return value;
}

}  // namespace

std::optional<BlockedCall> ParseBlockedCall(std::string_view line) {
  if (line.empty() || line[0] < '0' || line[0] > '9') return std::nullopt;
  BlockedCall call = {};
  call.number = static_cast<int64_t>(LeadingNumber(TakeField(line, " ")));
  for (uint64_t& argument : call.arguments) argument = TakeHexadecimal(line);
  call.sp = TakeHexadecimal(line);
  call.pc = TakeHexadecimal(line);
  return call;
}

std::optional<BlockedCall> ReadBlockedCall(int thread) {
  char line[256];
  const Text<64> path("/proc/self/task/",
                      Decimal{static_cast<uint64_t>(thread)}, "/syscall");
  return ParseBlockedCall(File::Open(path.c_str()).ReadAt(0, line));
}

}  // namespace heldmem
