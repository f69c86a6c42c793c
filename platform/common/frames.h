// What is said of a stack frame in the same words on every CPU.

#ifndef HELDMEM_PLATFORM_COMMON_FRAMES_H_
#define HELDMEM_PLATFORM_COMMON_FRAMES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace heldmem::cpu {

// A frame at its call.
struct CallerFrame {
  uintptr_t pc;
  uintptr_t sp;
  uintptr_t fp;
};

// What a frame pointer points to.
struct FrameRecord {
  uintptr_t fp;
  uintptr_t pc;
};

// The registers that a walk follows. kSpare is a second one that a CPU's frames
// may be based on, and kPc stands for the return address.
enum class Register : uint8_t { kSp, kFp, kSpare, kPc, kOther };

// Where the caller's value of a register is.
struct SavedRegister {
  enum Where : uint8_t {
    kUnchanged,
    kBelowCfa,
    kBehindItself,  // At the address that the register now holds.
    kUndefined,
    kLost,
  };

  Where where = kUnchanged;
  int64_t below_cfa = 0;

  bool operator==(const SavedRegister&) const = default;
};

// A frame at one instruction. The canonical frame address (CFA) is the caller's
// stack pointer.
struct FrameShape {
  SavedRegister& operator[](Register which) {
    return saved[static_cast<size_t>(which)];
  }
  const SavedRegister& operator[](Register which) const {
    return saved[static_cast<size_t>(which)];
  }

  // CFA = base + offset, or the word at that address.
  Register cfa_base = Register::kOther;
  int64_t cfa_offset = 0;
  bool cfa_is_loaded = false;
  std::array<SavedRegister, 5> saved = {};
};

// What one instruction does on the way out of a function, in the order of the
// members.
struct Instruction {
  enum Flow : uint8_t {
    kUnknown,  // Also if it traps, or sets the stack pointer in another way.
    kGoesOn,
    kCalls,
    kBranches,
    kJumps,
    kJumpsAway,  // Through a register: a switch, or a call that ends the frame.
    kReturns,
  };
  struct Load {
    Register into = Register::kOther;
    // Absent if the value comes from anywhere else.
    std::optional<int64_t> above_sp = {};
  };

  bool takes_sp_from_fp = false;
  std::array<Load, 2> loads = {};
  int64_t sp_change = 0;
  Flow flow = kUnknown;
  int64_t target = 0;  // From its own start.
  size_t length = 0;
};

}  // namespace heldmem::cpu

#endif  // HELDMEM_PLATFORM_COMMON_FRAMES_H_
