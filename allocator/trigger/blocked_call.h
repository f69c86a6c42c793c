// The system call that a thread is blocked in, as /proc/PID/syscall gives it.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_BLOCKED_CALL_H_
#define HELDMEM_ALLOCATOR_TRIGGER_BLOCKED_CALL_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace heldmem {

struct BlockedCall {
  int64_t number;
  std::array<uint64_t, 6> arguments;
  uintptr_t sp, pc;
};

// Nothing if the thread runs, or is blocked outside a call.
std::optional<BlockedCall> ParseBlockedCall(std::string_view line);

// Likewise, and if the file cannot be read, as after a change of user.
std::optional<BlockedCall> ReadBlockedCall(int thread);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_BLOCKED_CALL_H_
