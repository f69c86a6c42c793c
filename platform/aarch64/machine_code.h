// What the instructions around a return address say, where DWARF says nothing.
// They are read only within the views given.

#ifndef HELDMEM_PLATFORM_AARCH64_MACHINE_CODE_H_
#define HELDMEM_PLATFORM_AARCH64_MACHINE_CODE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "platform/aarch64/frame_rule.h"

namespace heldmem::cpu {

// mov x8, #139; svc #0: the way back from a signal handler.
inline constexpr std::string_view kSignalReturn("\x68\x11\x80\xd2\x01\0\0\xd4",
                                                8);

// mov x29, sp
inline constexpr std::string_view kFramePointerPrologue("\xfd\x03\0\x91", 4);

// The Go runtime's exit: ldrsw x0, [sp, #8]; mov x8, #94; svc #0; ret
inline constexpr std::string_view kGoExit(
    "\xe0\x0b\x80\xb9\xc8\x0b\x80\xd2\x01\0\0\xd4\xc0\x03\x5f\xd6", 16);

// What to write over it so that it calls `target` instead. There is one target.
std::array<char, 16> GoExitThrough(void (*target)(int));

// The first instruction of `code`.
Instruction Decode(std::string_view code);

// Whether `code` could end with a call.
inline bool MayEndWithCall(std::string_view code) {
  return code.size() < 4 ||
         Decode(code.substr(code.size() - 4)).flow == Instruction::kCalls;
}

// The rule at a return address in Go's code, where `code` starts. asmcgocall
// breaks the chain, and is known by: mov x9, x0; ldr x28, [sp]
inline FrameRule RuleInGo(std::string_view code, FrameRule chained) {
  if (code.starts_with(std::string_view("\xe9\x03\0\xaa\xfc\x03\x40\xf9", 8))) {
    chained.pc_place = FrameRule::kOnGoroutine;
  }
  return chained;
}

using Epilogue = std::array<char, 8>;

// Generated code keeps a frame pointer here. But an emulator generates the way
// back from a signal handler.
inline std::optional<FrameRule> RuleFromEpilogue(const Epilogue& code) {
  if (std::string_view(code.data(), code.size()) != kSignalReturn) {
    return std::nullopt;
  }
  return {{.kind = FrameRule::kSignal}};
}

}  // namespace heldmem::cpu

#endif  // HELDMEM_PLATFORM_AARCH64_MACHINE_CODE_H_
