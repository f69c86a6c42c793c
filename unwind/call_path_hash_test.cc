#include "unwind/call_path_hash.h"

#include <cstdint>
#include <map>
#include <random>
#include <set>

#include "gtest/gtest.h"
#include "platform/loader/find_object.h"
#include "platform/loader/launch.h"

namespace heldmem {
namespace {

constinit CodeMap code;
constinit CallPathHasher hasher;

constexpr int kDepth = 4;
constexpr uint32_t kPaths = 1 << 2 * kDepth;

template <int kKind>
[[gnu::noipa]] uint64_t Hop(uint32_t path, int depth) {
  static constexpr uint64_t (*kHops[])(uint32_t, int) = {Hop<0>, Hop<1>, Hop<2>,
                                                         Hop<3>};
  char locals[8 + 16 * kKind];
  const uint64_t hash =
      depth == 0 ? hasher.Hash(code) : kHops[path % 4](path / 4, depth - 1);
  asm volatile("" : : "r"(locals) : "memory");  // Keeps the frame.
  return hash;
}

// Many of the paths end at the same stack pointer, with their frames in another
// order.
TEST(CallPathHasher, GivesEachPathItsOwnHashWhateverCameBefore) {
  RememberLaunch();
  PrepareToFindObjects();
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::map<uint32_t, uint64_t> hashes;
  std::set<uint64_t> different;
  for (int i = 0; i < 10'000; ++i) {
    const uint32_t path = random() % kPaths;
    const uint64_t hash = Hop<0>(path, kDepth);
    ASSERT_NE(hash, CallPathHasher::kUnknown);
    ASSERT_EQ(hashes.try_emplace(path, hash).first->second, hash) << path;
    different.insert(hash);
  }
  EXPECT_EQ(different.size(), kPaths);
}

}  // namespace
}  // namespace heldmem
