#include "reports/html/page_stacks.h"

#include <algorithm>
#include <utility>

#include "reports/analysis/method.h"
#include "reports/render/sentences.h"
#include "reports/symbols/names.h"
#include "util/file.h"
#include "util/lists.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// In the order of FrameKind. Stripped frames and markers are both unknown.
constexpr std::string_view kKinds[] = {
    "native", "unknown", "generated", "unknown", "java", "thread", "python"};

}  // namespace

std::string FrameLabel(const Frame& frame) {
  std::string label = IsMethod(frame.role)
                          ? ParseMethod(frame.kind, frame.name).label
                          : ShortName(frame.name);
  return label.empty() ? "[unnamed]" : Printable(label);
}

uint32_t PageStacks::AddFrame(const Frame& frame) {
  const uint32_t function =
      function_ids_
          .try_emplace({frame.name, frame.module, frame.kind}, frames_.size())
          .first->second;
  const std::string source =
      frame.line == 0 ? "" : SourceLine(frame.file, frame.line);
  const auto [entry, added] =
      frame_ids_.try_emplace({function, source}, frames_.size());
  if (added) {
    const std::string_view where =
        frame.module.empty() ? frame.file : frame.module;
    frames_.push_back(
        {Printable(frame.name), FrameLabel(frame), Printable(BaseName(where)),
         kKinds[static_cast<size_t>(frame.kind)], source, function});
  }
  return entry->second;
}

std::vector<uint32_t> PageStacks::AddFrames(const std::vector<Frame>& frames) {
  return Map(frames, [this](const Frame& frame) { return AddFrame(frame); });
}

uint32_t PageStacks::AddStack(const std::vector<uint32_t>& frames,
                              const std::vector<uint32_t>& ids) {
  std::vector<uint32_t> stack;
  stack.reserve(frames.size());
  for (size_t i = frames.size(); i-- > 0;) stack.push_back(ids[frames[i]]);
  if (stack.empty()) {
    Frame none;
    none.name = "[no stack]";
    none.kind = FrameKind::kMarker;
    stack.push_back(AddFrame(none));
  }
  return stack_ids_.try_emplace(std::move(stack), stack_ids_.size())
      .first->second;
}

PageStacks::Packed PageStacks::Pack() const {
  Packed packed;
  packed.positions.resize(stack_ids_.size());
  const std::vector<uint32_t> none;
  const std::vector<uint32_t>* previous = &none;
  for (const auto& [stack, id] : stack_ids_) {
    const auto rest = std::ranges::mismatch(stack, *previous).in1;
    packed.positions[id] = packed.stacks.size();
    std::vector<uint32_t>& entry = packed.stacks.emplace_back();
    entry.push_back(rest - stack.begin());
    entry.insert(entry.end(), rest, stack.end());
    previous = &stack;
  }
  return packed;
}

}  // namespace heldmem::reports
