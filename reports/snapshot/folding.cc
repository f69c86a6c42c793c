#include "reports/snapshot/folding.h"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "reports/snapshot/merger.h"
#include "schema/format.h"

namespace heldmem::reports {

void StackFolder::Survey(const Stack& stack) {
  // Findings tie a mapping's figures to its own stack.
  weights_.push_back(
      stack.mapped.empty()
          ? std::max({stack.held.bytes, stack.peak.bytes, stack.pinned.bytes})
          : UINT64_MAX);
  const std::span frames(stack.locations);
  for (size_t i = 0; i < kDepths.size(); ++i) {
    hashes_[i].push_back(
        FramesHash()(frames.first(std::min(frames.size(), kDepths[i]))));
  }
}

void StackFolder::Plan() {
  for (size_t i = 0; i < kDepths.size(); ++i) {
    std::vector<size_t>& hashes = hashes_[i];
    depth_ = kDepths[i];
    std::ranges::sort(hashes);
    const size_t distinct =
        std::ranges::unique(hashes).begin() - hashes.begin();
    if (distinct <= most_ / 2) break;
  }
  hashes_ = {};

  std::vector<uint64_t> ranked = weights_;
  const auto first_cut = ranked.begin() + static_cast<ptrdiff_t>(std::min(
                                              most_ / 4, ranked.size() - 1));
  std::ranges::nth_element(ranked, first_cut, std::greater<>());
  for (const uint64_t weight : std::exchange(weights_, {})) {
    stays_whole_.push_back(weight > *first_cut || weight == UINT64_MAX);
  }
  ForEachStackPosition(
      snapshot_, [&](uint32_t position) { stays_whole_[position] = true; });

  marker_ = snapshot_.locations.size();
  const StringId name = snapshot_.strings.Intern(kTruncatedMarker);
  snapshot_.locations.push_back(
      {.mapping = {}, .kind = FrameKind::kMarker, .lines = {{name, name}}});
}

void StackFolder::Add(Stack stack) {
  std::vector<Stack>& stacks = snapshot_.stacks;
  uint32_t position = stacks.size();
  if (!stays_whole_[positions_.size()]) {
    if (stack.locations.size() > depth_) {
      stack.locations.resize(depth_);
      stack.locations.push_back(marker_);
      ++snapshot_.folded.stacks;
      snapshot_.folded.depth = depth_;
    }
    std::vector<uint32_t> key = stack.locations;
    key.push_back(static_cast<uint32_t>(stack.block_kind));
    position = cut_.try_emplace(std::move(key), position).first->second;
  }
  positions_.push_back(position);
  if (position == stacks.size()) {
    stack.locations.shrink_to_fit();
    stacks.push_back(std::move(stack));
  } else {
    AddSameStack(stack, stacks[position]);
  }
}

void StackFolder::Finish() {
  ForEachStackPosition(
      snapshot_, [&](uint32_t& position) { position = positions_[position]; });
}

}  // namespace heldmem::reports
