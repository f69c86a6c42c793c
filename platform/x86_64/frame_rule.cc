#include "platform/x86_64/frame_rule.h"

namespace heldmem::cpu {
namespace {

uint32_t SlotOf(DwarfFrame::Saved saved) {
  if (saved.unchanged) return FrameRule::kUnchanged;
  const uint64_t depth = saved.below_cfa;
  return depth > 0 && depth % 8 == 0 && depth / 8 < FrameRule::kLost
             ? static_cast<uint32_t>(depth / 8)
             : FrameRule::kLost;
}

FrameRule::Kind KindOf(const DwarfFrame& frame) {
  if (frame.cfa_is_loaded) {
    return frame.cfa_base == DwarfFrame::kFp && frame.fp.behind_itself
               ? FrameRule::kRealigned
               : FrameRule::kUnknown;
  }
  return frame.cfa_base == DwarfFrame::kSp      ? FrameRule::kFromSp
         : frame.cfa_base == DwarfFrame::kFp    ? FrameRule::kFromFp
         : frame.cfa_base == DwarfFrame::kSpare ? FrameRule::kFromSpare
                                                : FrameRule::kUnknown;
}

}  // namespace

FrameRule RuleFor(const DwarfFrame& frame) {
  const int64_t offset =
      frame.cfa_is_loaded ? -frame.cfa_offset : frame.cfa_offset;
  if (frame.pc.below_cfa != 8 || offset < 0 || offset % 8 != 0 ||
      offset / 8 > FrameRule::kMaxOffsetWords) {
    return {};
  }
  return {KindOf(frame), static_cast<uint32_t>(offset / 8), SlotOf(frame.fp),
          SlotOf(frame.spare)};
}

}  // namespace heldmem::cpu
