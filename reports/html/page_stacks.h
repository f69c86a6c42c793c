// The frames and stacks of a page, which its views share.

#ifndef HELDMEM_REPORTS_HTML_PAGE_STACKS_H_
#define HELDMEM_REPORTS_HTML_PAGE_STACKS_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "reports/analysis/profile.h"

namespace heldmem::reports {

// Short and printable. Sites have the same, so one can be found from the other.
std::string FrameLabel(const Frame& frame);

// A line of a function. All is printable.
struct PageFrame {
  std::string name;
  std::string label;
  std::string where;
  std::string_view kind;
  std::string source;  // "Catalog.java:27"; or empty.
  uint32_t function;   // The first frame of the same function.
};

class PageStacks {
 public:
  // The page's number for each frame. Their snapshot must outlive this.
  std::vector<uint32_t> AddFrames(const std::vector<Frame>& frames);

  // `frames` are positions in `ids`, innermost first. Stacks that read the same
  // get the same number.
  uint32_t AddStack(const std::vector<uint32_t>& frames,
                    const std::vector<uint32_t>& ids);

  const std::vector<PageFrame>& frames() const { return frames_; }

  struct Packed {
    // Sorted. Each is how many outer frames it shares with the one before, and
    // then the rest, outermost first.
    std::vector<std::vector<uint32_t>> stacks;
    std::vector<uint32_t> positions;  // By the numbers that AddStack gave.
  };
  Packed Pack() const;

 private:
  uint32_t AddFrame(const Frame& frame);

  using FunctionKey = std::tuple<std::string_view, std::string_view, FrameKind>;
  std::map<FunctionKey, uint32_t> function_ids_;
  std::map<std::pair<uint32_t, std::string>, uint32_t> frame_ids_;
  std::vector<PageFrame> frames_;
  std::map<std::vector<uint32_t>, uint32_t> stack_ids_;  // Outermost first.
};

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_HTML_PAGE_STACKS_H_
