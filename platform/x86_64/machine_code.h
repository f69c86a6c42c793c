// What the bytes around a return address say, where DWARF says nothing. They
// are read only within the views given.

#ifndef PLATFORM_X86_64_MACHINE_CODE_H_
#define PLATFORM_X86_64_MACHINE_CODE_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <cstring>
#include "platform/x86_64/frame_rule.h"

namespace heldmem::cpu {

// mov $15, %rax; syscall: the way back from a signal handler.
inline constexpr std::string_view kSignalReturn(
    "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9);

// Go's chain of frames is never broken here.
inline FrameRule RuleInGo(std::string_view /*code*/, FrameRule chained) {
  return chained;
}

// push %rbp; mov %rsp, %rbp
inline constexpr std::string_view kFramePointerPrologue = "\x55\x48\x89\xe5";

// The Go runtime's exit: it loads the status where C has its first argument,
// and calls exit_group. Padding follows.
inline constexpr std::string_view kGoExit(
    "\x8b\x7c\x24\x08\xb8\xe7\0\0\0\x0f\x05\xc3\xcc\xcc\xcc\xcc", 16);

// What to write over it so that it calls `target` instead.
inline std::array<char, 16> GoExitThrough(void (*target)(int)) {
  // The load; movabs $target, %rax; jmp *%rax
  std::array<char, 16> code = {'\x8b', '\x7c', '\x24', '\x08', '\x48', '\xb8'};
  memcpy(&code[6], static_cast<void*>(&target), sizeof target);
  code[14] = '\xff';
  code[15] = '\xe0';
  return code;
}

// The first instruction of `code`.
Instruction Decode(std::string_view code);

inline constexpr size_t kLongestCall = 7;

// Whether `code` could end with a call: E8 and four bytes, or FF /2.
inline bool MayEndWithCall(std::string_view code) {
  const auto back = [&](size_t distance) {
    return static_cast<uint8_t>(code[code.size() - distance]);
  };
  if (code.size() < kLongestCall || back(5) == 0xe8) return true;
  return std::ranges::any_of(
      std::array<size_t, 5>{2, 3, 4, 6, 7}, [&](size_t length) {
        return back(length) == 0xff && (back(length - 1) & 0x38) == 0x10;
      });
}

using Epilogue = std::array<uint8_t, 5>;

// The rule for code that returns at once, with "add $N, %rsp; ret".
inline std::optional<FrameRule> RuleFromEpilogue(const Epilogue& code) {
  if (code[0] != 0x48 || code[1] != 0x83 || code[2] != 0xc4 ||
      code[3] % 8 != 0 || code[3] >= 0x80 || code[4] != 0xc3) {
    return std::nullopt;
  }
  return {{.kind = FrameRule::kFromSp, .offset_words = code[3] / 8U + 1}};
}

}  // namespace heldmem::cpu

#endif  // PLATFORM_X86_64_MACHINE_CODE_H_
