#include "platform/x86_64/frame_rule.h"

namespace heldmem::cpu {
namespace {

uint32_t SlotOf(SavedRegister saved) {
  if (saved.where == SavedRegister::kUnchanged) return FrameRule::kUnchanged;
  const int64_t depth = saved.below_cfa;
  return saved.where == SavedRegister::kBelowCfa && depth > 0 &&
                 depth % 8 == 0 && depth / 8 < FrameRule::kLost
             ? static_cast<uint32_t>(depth / 8)
             : FrameRule::kLost;
}

FrameRule::Kind KindOf(const FrameShape& frame) {
  if (frame.cfa_is_loaded) {
    return frame.cfa_base == Register::kFp &&
                   frame[Register::kFp].where == SavedRegister::kBehindItself
               ? FrameRule::kRealigned
               : FrameRule::kUnknown;
  }
  return frame.cfa_base == Register::kSp      ? FrameRule::kFromSp
         : frame.cfa_base == Register::kFp    ? FrameRule::kFromFp
         : frame.cfa_base == Register::kSpare ? FrameRule::kFromSpare
                                              : FrameRule::kUnknown;
}

}  // namespace

FrameRule RuleFor(const FrameShape& frame) {
  const int64_t offset =
      frame.cfa_is_loaded ? -frame.cfa_offset : frame.cfa_offset;
  if (SlotOf(frame[Register::kPc]) != 1 || offset < 0 || offset % 8 != 0 ||
      offset / 8 > FrameRule::kMaxOffsetWords) {
    return {};
  }
  return {KindOf(frame), static_cast<uint32_t>(offset / 8),
          SlotOf(frame[Register::kFp]), SlotOf(frame[Register::kSpare])};
}

}  // namespace heldmem::cpu
