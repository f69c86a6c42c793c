#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <vector>

#include "allocator/profile/heap_profile.h"

namespace heldmem {
namespace {

constexpr FrameId kHere[] = {11}, kThere[] = {12};
constexpr uint64_t kMiB = 1 << 20;

class Resources : public testing::Test {
 protected:
  Resources() { profile_->Configure(kMiB); }

  // By key, the frame that made each.
  std::map<uint64_t, FrameId> Makers() {
    std::vector<Stack> stacks(profile_->BeginRead().value().stacks_end);
    EXPECT_TRUE(profile_->CopyStacks(0, stacks));
    std::map<uint64_t, FrameId> makers;
    Resource resource;
    for (RecordId id = kNoRecord; profile_->CopyResource(&id, &resource);) {
      makers[resource.key] = stacks.at(resource.stack).view().front();
      --stacks[resource.stack].live_samples;
    }
    for (const Stack& stack : stacks) EXPECT_EQ(stack.live_samples, 0);
    profile_->EndRead();
    return makers;
  }

  DirectMapping MappingAt(uintptr_t address) {
    DirectMapping found[1] = {};
    profile_->CopyMappings(address, found);
    return found[0];
  }

  const std::unique_ptr<HeapProfile> profile_ = std::make_unique<HeapProfile>();
};

TEST_F(Resources, ANewOneReplacesItsKeyAndAnEndedOneGoes) {
  for (const uint64_t key : {1, 2, 3}) {
    profile_->RecordResource({.kind = ResourceKind::kMemfd, .key = key}, kHere);
  }
  profile_->RecordResource({.kind = ResourceKind::kMemfd, .key = 2}, kThere);
  Resource other = {.kind = ResourceKind::kZombie, .key = 3};
  EXPECT_FALSE(profile_->FillInResource(&other));

  Resource ended = {.kind = ResourceKind::kMemfd, .key = 3};
  ASSERT_TRUE(profile_->FillInResource(&ended));
  profile_->UpdateResource(ended, /*is_there=*/true);
  EXPECT_EQ(Makers().size(), 3);
  profile_->UpdateResource(ended, /*is_there=*/false);
  EXPECT_EQ(Makers(), (std::map<uint64_t, FrameId>{{1, 11}, {2, 12}}));
}

TEST_F(Resources, AMappingKeepsItsBirthWhenItIsCutOrMoved) {
  profile_->RecordMapping({{kMiB, 5 * kMiB}, ResourceKind::kFileMapping},
                          kHere);
  DirectMapping before = profile_->BeginRemap({kMiB, 5 * kMiB});
  before.born_millis = 7;
  profile_->RecordMapping({.range = {8 * kMiB, 20 * kMiB}, .remapped = before},
                          kThere);
  BufferHistory history;
  ASSERT_TRUE(profile_->CopyHistory({8 * kMiB, 12 * kMiB, 0}, &history));
  ASSERT_EQ(history.layers().size(), 2);
  EXPECT_EQ(history.layers()[0].end, 4 * kMiB);
  EXPECT_EQ(history.layers()[0].born_millis, 7);

  profile_->ForgetMapping({8 * kMiB, 10 * kMiB});
  EXPECT_FALSE(profile_->CopyHistory({8 * kMiB, 12 * kMiB, 0}, &history));
  EXPECT_EQ(MappingAt(0).range, (AddressRange{10 * kMiB, 20 * kMiB}));
  EXPECT_EQ(MappingAt(0).born_millis, 7);
  EXPECT_EQ(MappingAt(0).kind, ResourceKind::kFileMapping);
}

}  // namespace
}  // namespace heldmem
