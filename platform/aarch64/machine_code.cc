#include "platform/aarch64/machine_code.h"

#include <bit>
#include <cstring>

extern "C" {
[[gnu::used, gnu::visibility("hidden")]] void (*heldmem_go_exit_target)(int);
void heldmem_go_exit();
}

// A jump that reaches anywhere leaves no room for the load, which is here.
asm(R"(
  .pushsection .text
  .balign 4
heldmem_go_exit:
  ldr w0, [sp, #8]
  adrp x16, heldmem_go_exit_target
  ldr x16, [x16, :lo12:heldmem_go_exit_target]
  br x16
  .globl heldmem_go_exit
  .hidden heldmem_go_exit
  .popsection
)");

namespace heldmem::cpu {
namespace {

using enum Instruction::Flow;

constexpr uint32_t kFp = 29, kLink = 30, kSp = 31;

struct Word {
  bool Is(uint32_t pattern, uint32_t mask) const {
    return (bits & mask) == pattern;
  }
  uint32_t Field(int first, int count) const {
    return bits >> first & ((1U << count) - 1);
  }
  int64_t Signed(int first, int count) const {
    return static_cast<int32_t>(bits << (32 - first - count)) >> (32 - count);
  }
  uint32_t destination() const { return Field(0, 5); }
  uint32_t source() const { return Field(5, 5); }

  uint32_t bits;
};

Register Loaded(uint32_t number) {
  return number == kFp     ? Register::kFp
         : number == kLink ? Register::kPc
                           : Register::kOther;
}

Instruction Branch(Word word) {
  if (word.Is(0x14000000, 0x7c000000)) {  // b, bl
    return word.Field(31, 1) != 0
               ? Instruction{.flow = kCalls}
               : Instruction{.flow = kJumps, .target = 4 * word.Signed(0, 26)};
  }
  if (word.Is(0x54000000, 0xff000000) || word.Is(0x34000000, 0x7e000000)) {
    return {.flow = kBranches, .target = 4 * word.Signed(5, 19)};  // b.cc, cbz
  }
  if (word.Is(0x36000000, 0x7e000000)) {  // tbz
    return {.flow = kBranches, .target = 4 * word.Signed(5, 14)};
  }
  if (word.bits == 0xd65f03c0 || word.Is(0xd65f0bff, 0xfffffbff)) {
    return {.flow = kReturns};
  }
  // blr and br, with or without authentication.
  if (word.Is(0xd63f0000, 0xfefff000)) return {.flow = kCalls};
  if (word.Is(0xd61f0000, 0xfefff000)) return {.flow = kJumpsAway};
  // svc, hints and system registers. The rest trap.
  const bool goes_on =
      word.bits == 0xd4000001 || word.Is(0xd5000000, 0xffc00000);
  return {.flow = goes_on ? kGoesOn : kUnknown};
}

Instruction LoadOrStore(Word word) {
  const bool is_vector = word.Field(26, 1) != 0,
             is_load = word.Field(22, 1) != 0;
  const bool is_pair = word.Is(0x28000000, 0x38000000);
  int64_t offset = 0;
  uint32_t mode = 0;  // 1: it moves its base afterwards; 3: before.
  if (is_pair) {
    const uint32_t size = word.Field(30, 2);
    offset = word.Signed(15, 7) * (4 << (is_vector ? size : size / 2));
    mode = word.Field(23, 2);
  } else if (word.Is(0x39000000, 0x3b000000)) {
    offset = int64_t{word.Field(10, 12)} << word.Field(30, 2);
  } else if (word.Is(0x38000000, 0x3b200000)) {
    offset = word.Signed(12, 9);
    mode = word.Field(10, 2);
  } else {
    return {.flow = kGoesOn};
  }
  const bool on_stack = word.source() == kSp;
  Instruction out = {.sp_change = on_stack && mode % 2 == 1 ? offset : 0,
                     .flow = kGoesOn};
  if (is_vector || !is_load) return out;
  for (int i = 0; i < (is_pair ? 2 : 1); ++i) {
    out.loads[i].into = Loaded(word.Field(10 * i, 5));
    if (on_stack) out.loads[i].above_sp = (mode == 1 ? 0 : offset) + 8 * i;
  }
  return out;
}

Instruction Compute(Word word) {
  const bool is_sum = word.Is(0x11000000, 0x3f800000);
  // Only these take register 31 for the stack pointer.
  const bool may_set_sp =
      is_sum || word.Is(0x0b200000, 0x3f200000) ||
      (word.Is(0x12000000, 0x1f800000) && word.Field(29, 2) != 3);
  if (word.destination() != kSp || !may_set_sp) {
    return {.loads = {{{Loaded(word.destination())}}}, .flow = kGoesOn};
  }
  if (!is_sum || word.source() < kFp || word.source() == kLink) return {};
  const int64_t amount = word.Field(10, 12) << 12 * word.Field(22, 1);
  return {.takes_sp_from_fp = word.source() == kFp,
          .sp_change = word.Field(30, 1) != 0 ? -amount : amount,
          .flow = kGoesOn};
}

}  // namespace

Instruction Decode(std::string_view code) {
  Word word = {};
  if (code.size() < sizeof word) return {};
  memcpy(&word, code.data(), sizeof word);
  Instruction out =
      word.Is(0x14000000, 0x1c000000)   ? Branch(word)
      : word.Is(0x08000000, 0x0a000000) ? LoadOrStore(word)
      : word.Is(0x10000000, 0x1c000000) || word.Is(0x0a000000, 0x0e000000)
          ? Compute(word)
          : Instruction{.flow = word.Is(0x0e000000, 0x0e000000) ? kGoesOn
                                                                : kUnknown};
  out.length = sizeof word;
  return out;
}

std::array<char, 16> GoExitThrough(void (*target)(int)) {
  heldmem_go_exit_target = target;
  // ldr x16, .+8; br x16
  const std::array<uint64_t, 2> code = {
      0xd61f0200'58000050, reinterpret_cast<uintptr_t>(heldmem_go_exit)};
  return std::bit_cast<std::array<char, 16>>(code);
}

}  // namespace heldmem::cpu
