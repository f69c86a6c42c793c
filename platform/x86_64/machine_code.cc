#include "platform/x86_64/machine_code.h"

#include <utility>

namespace heldmem::cpu {
namespace {

// What follows each opcode of one byte. m: a ModRM operand; b: one byte;
// z: four, or two after a prefix; v: likewise, or eight; B, Z: m and
// then b or z; p: it is a prefix; x: it is not understood.
constexpr std::string_view kOperands =
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzpxmmmmbzpx"
    "mmmmbzpxmmmmbzpx"
    "xxxxxxxxxxxxxxxx"
    "................"
    "xxxmppppzZbBxxxx"
    "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmx"
    "..........x..x.."
    "xxxx....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBx.xxBZx.xxxxxx"
    "mmmmxxxxmmmmmmmm"
    "bbbbxxxxzzxbxxxx"
    "pxppx.mm..xx..mm";

// Likewise after 0F.
char OperandsOfLong(uint8_t opcode) {
  const auto is_any = [&](std::string_view list) {
    return list.find(static_cast<char>(opcode)) != std::string_view::npos;
  };
  if (is_any("\x05\x31\x77\xa2") || (opcode & 0xf8) == 0xc8) return '.';
  if ((opcode & 0xf0) == 0x80) return 'z';
  if (is_any("\x3a\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6")) return 'B';
  return (opcode < 0x10 && opcode != 0x0d) || is_any("\xa0\xa1\xa8\xa9\xb9\xff")
             ? 'x'
             : 'm';
}

constexpr int kRbx = 3, kRsp = 4, kRbp = 5;

struct Fields {
  int opcode = 0;  // Plus 0x100 after 0F.
  bool is_wide = false;
  int extension = 0;  // The ModRM's middle bits, as part of the opcode.
  // Register numbers; -1 for none.
  int in_opcode = -1, named = -1, direct = -1, base = -1;
  int64_t displacement = 0, immediate = 0;
  size_t length = 0;
};

class FieldReader {
 public:
  explicit FieldReader(std::string_view code) : code_(code) {}

  std::optional<Fields> Read() {
    bool is_short = false;
    uint8_t byte = Byte();
    for (; kOperands[byte] == 'p'; byte = Byte()) is_short |= byte == 0x66;
    if ((byte & 0xf0) == 0x40) rex_ = std::exchange(byte, Byte());
    char operands = kOperands[byte];
    out_.opcode = byte;
    if (byte == 0x0f) {
      byte = Byte();
      operands = OperandsOfLong(byte);
      out_.opcode = 0x100 | byte;
      if (byte == 0x38 || byte == 0x3a) Byte();
    }
    out_.is_wide = (rex_ & 8) != 0;
    out_.in_opcode = (byte & 7) | (rex_ & 1) << 3;
    if (operands == 'm' || operands == 'B' || operands == 'Z') ReadModRm();
    // Of this group, only test has an immediate.
    if ((out_.opcode | 1) == 0xf7 && out_.extension < 2) {
      operands = out_.opcode == 0xf6 ? 'B' : 'Z';
    }
    if (operands == 'b' || operands == 'B') out_.immediate = Signed(1);
    if (operands == 'z' || operands == 'Z' || operands == 'v') {
      out_.immediate = Signed(out_.is_wide ? (operands == 'v' ? 8 : 4)
                              : is_short && out_.opcode != 0xe8 ? 2
                                                                : 4);
    }
    if (operands == 'x' || operands == 'p' || out_.length > code_.size()) {
      return std::nullopt;
    }
    return out_;
  }

 private:
  uint8_t Byte() {
    const size_t at = out_.length++;
    return at < code_.size() ? code_[at] : 0;
  }

  int64_t Signed(int bytes) {
    uint64_t value = 0;
    for (int i = 0; i < bytes; ++i) value = value >> 8 | uint64_t{Byte()} << 56;
    return static_cast<int64_t>(value) >> (64 - 8 * bytes);
  }

  void ReadModRm() {
    const uint8_t byte = Byte();
    const int mode = byte >> 6;
    int low = byte & 7;
    out_.extension = byte >> 3 & 7;
    out_.named = out_.extension | (rex_ & 4) << 1;
    if (mode == 3) {
      out_.direct = low | (rex_ & 1) << 3;
      return;
    }
    bool is_indexed = false;
    if (low == kRsp) {
      const uint8_t scaled = Byte();
      is_indexed = ((scaled >> 3 & 7) | (rex_ & 2) << 2) != kRsp;
      low = scaled & 7;
    }
    const bool has_base = mode != 0 || low != kRbp;
    if (has_base && !is_indexed) out_.base = low | (rex_ & 1) << 3;
    if (mode != 0 || !has_base) out_.displacement = Signed(mode == 1 ? 1 : 4);
  }

  std::string_view code_;
  uint8_t rex_ = 0;
  Fields out_;
};

// The general register that it sets, where that could be one of a frame's.
int Destination(const Fields& in) {
  const int opcode = in.opcode;
  if (opcode < 0x38 && (opcode & 5) == 1) {
    return (opcode & 2) != 0 ? in.named : in.direct;
  }
  if (opcode == 0x81 || opcode == 0x83) {
    return in.extension == 7 ? -1 : in.direct;
  }
  if (opcode == 0x87) return in.named == kRsp ? kRsp : in.direct;
  if (opcode == 0x89 || opcode == 0xc7) return in.direct;
  if (opcode == 0x63 || opcode == 0x8b || opcode == 0x8d ||
      (opcode & 0x1f0) == 0x140) {
    return in.named;
  }
  return (opcode & 0x1f8) == 0xb8 ? in.in_opcode : -1;
}

Register RegisterEncoded(int number) {
  return number == kRbp   ? Register::kFp
         : number == kRbx ? Register::kSpare
                          : Register::kOther;
}

Instruction SettingSp(const Fields& in) {
  const bool is_sum = in.opcode == 0x81 || in.opcode == 0x83;
  const int source = in.opcode == 0x89   ? in.named
                     : in.opcode == 0x8b ? in.direct
                     : in.opcode == 0x8d ? in.base
                                         : -1;
  if (in.is_wide && is_sum && (in.extension == 0 || in.extension == 5)) {
    return {.sp_change = in.extension == 0 ? in.immediate : -in.immediate,
            .flow = Instruction::kGoesOn};
  }
  if (!in.is_wide || (source != kRsp && source != kRbp)) return {};
  return {.takes_sp_from_fp = source == kRbp,
          .sp_change = in.displacement,
          .flow = Instruction::kGoesOn};
}

Instruction EffectOf(const Fields& in) {
  using enum Instruction::Flow;
  const int opcode = in.opcode, group = opcode == 0xff ? in.extension : -1;
  const auto target = static_cast<int64_t>(in.length + in.immediate);
  const auto pop = [](Register into, Instruction::Flow flow) -> Instruction {
    return {.loads = {{{into, 0}}}, .sp_change = 8, .flow = flow};
  };
  if (opcode == 0xc3) return pop(Register::kPc, kReturns);
  if (group == 4) return pop(Register::kPc, kJumpsAway);
  if (opcode == 0xe8 || group == 2) return {.flow = kCalls};
  if (opcode == 0xe9 || opcode == 0xeb) {
    return {.flow = kJumps, .target = target};
  }
  if ((opcode & 0x1f0) == 0x70 || (opcode & 0x1f0) == 0x180 ||
      (opcode & 0x1fc) == 0xe0) {
    return {.flow = kBranches, .target = target};
  }
  if ((opcode & 0x1f8) == 0x50 || opcode == 0x68 || opcode == 0x6a ||
      opcode == 0x9c || group == 6) {
    return {.sp_change = -8, .flow = kGoesOn};
  }
  if ((opcode & 0x1f8) == 0x58) {
    return in.in_opcode == kRsp ? Instruction()
                                : pop(RegisterEncoded(in.in_opcode), kGoesOn);
  }
  if (opcode == 0xc9) {
    Instruction leave = pop(Register::kFp, kGoesOn);
    leave.takes_sp_from_fp = true;
    return leave;
  }
  if (group == 3 || group == 5) return {};
  const int destination = Destination(in);
  if (destination == kRsp) return SettingSp(in);
  return {.loads = {{{RegisterEncoded(destination)}}}, .flow = kGoesOn};
}

}  // namespace

Instruction Decode(std::string_view code) {
  const std::optional<Fields> fields = FieldReader(code).Read();
  if (!fields) return {};
  Instruction instruction = EffectOf(*fields);
  instruction.length = fields->length;
  return instruction;
}

}  // namespace heldmem::cpu
