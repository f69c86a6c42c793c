#include "platform/aarch64/frame_rule.h"

#include <algorithm>

namespace heldmem::cpu {

FrameRule RuleFor(const FrameShape& frame) {
  const SavedRegister pc = frame[Register::kPc], fp = frame[Register::kFp];
  const int64_t offset = frame.cfa_offset;
  if ((frame.cfa_base != Register::kSp && frame.cfa_base != Register::kFp) ||
      frame.cfa_is_loaded || offset < 0 || offset % 8 != 0 ||
      offset / 8 > FrameRule::kMaxOffsetWords) {
    return {};
  }
  FrameRule rule = {
      .kind = frame.cfa_base == Register::kSp ? FrameRule::kFromSp
                                              : FrameRule::kFromFp,
      .offset_words = static_cast<uint32_t>(offset / 8),
      .fp_place = fp.where == SavedRegister::kUnchanged ? FrameRule::kUnchanged
                                                        : FrameRule::kLost};
  if (pc.where == SavedRegister::kUnchanged) return rule;

  const int64_t nearer = std::min(pc.below_cfa, offset - pc.below_cfa);
  if (pc.where != SavedRegister::kBelowCfa || nearer < 0 || nearer % 8 != 0 ||
      nearer / 8 > FrameRule::kMaxPcWords) {
    return {};
  }
  rule.pc_place =
      nearer == pc.below_cfa ? FrameRule::kBelowCfa : FrameRule::kAboveBase;
  rule.pc_words = nearer / 8;
  if (fp == SavedRegister{SavedRegister::kBelowCfa, pc.below_cfa + 8}) {
    rule.fp_place = FrameRule::kBeforePc;
  }
  return rule;
}

}  // namespace heldmem::cpu
