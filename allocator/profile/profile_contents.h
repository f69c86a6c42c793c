// Reads a whole HeapProfile into plain containers, for tests.

#ifndef HELDMEM_ALLOCATOR_PROFILE_PROFILE_CONTENTS_H_
#define HELDMEM_ALLOCATOR_PROFILE_PROFILE_CONTENTS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "allocator/profile/heap_profile.h"
#include "gtest/gtest.h"

namespace heldmem {

using Frames = std::vector<FrameId>;

struct ProfileContents {
  struct Block {
    uint64_t size;
    Frames frames;

    bool operator==(const Block&) const = default;
  };

  std::map<uintptr_t, Block> held;
  std::set<uintptr_t> watched;
  std::map<Frames, uint64_t> allocated;
  uint64_t folded_stacks = 0;
};

inline bool PassesFilter(const HeapProfile& profile, uintptr_t address) {
  const auto* block = reinterpret_cast<const void*>(address);
  return profile.filter().MayHold(block) && profile.filter().LikelyHolds(block);
}

// Also checks that the tables agree with each other, so nothing may change them
// meanwhile.
inline ProfileContents ReadContents(HeapProfile& profile) {
  const HeapProfile::Extent extent = profile.BeginRead().value();
  std::vector<LiveBlock> blocks(extent.blocks_end);
  std::vector<Stack> stacks(extent.stacks_end);
  EXPECT_TRUE(profile.CopyBlocks(0, blocks) && profile.CopyStacks(0, stacks));
  const auto frames_of = [](const Stack& stack) {
    return Frames(stack.view().begin(), stack.view().end());
  };

  ProfileContents contents;
  contents.folded_stacks = extent.folded_stacks;
  for (const LiveBlock& block : blocks) {
    EXPECT_TRUE(!block.indexed() || PassesFilter(profile, block.address));
    if (block.state == LiveBlock::State::kWatched) {
      EXPECT_TRUE(contents.watched.insert(block.address).second);
    } else if (block.held()) {
      Stack& stack = stacks.at(block.stack);
      --stack.live_samples;
      EXPECT_TRUE(
          contents.held.insert({block.address, {block.size, frames_of(stack)}})
              .second);
    }
  }
  for (const Stack& stack : stacks) {
    if (stack.vacant()) continue;
    EXPECT_EQ(stack.live_samples, 0U) << "more than it has blocks";
    EXPECT_TRUE(
        contents.allocated.emplace(frames_of(stack), stack.allocated.observed)
            .second);
  }
  profile.EndRead();
  return contents;
}

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_PROFILE_CONTENTS_H_
