// Bounds what a summary of very many stacks takes. The largest stay whole. The
// rest are cut to as many innermost frames as there is room for, and those that
// then read the same are added up. No total changes.

#ifndef HELDMEM_REPORTS_SNAPSHOT_FOLDING_H_
#define HELDMEM_REPORTS_SNAPSHOT_FOLDING_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "reports/snapshot/merger.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

class StackFolder {
 public:
  // It aims to leave `snapshot` with at most `most` stacks.
  StackFolder(Snapshot& snapshot, size_t most)
      : snapshot_(snapshot), most_(most) {}

  // Call with every stack, then Plan, and then Add with each in the same order.
  void Survey(const Stack& stack);
  void Plan();
  void Add(Stack stack);

  // Makes the snapshot's figures refer to the stacks' new positions.
  void Finish();

 private:
  static constexpr std::array<size_t, 5> kDepths = {128, 64, 32, 16, 8};

  Snapshot& snapshot_;
  const size_t most_;
  std::vector<uint64_t> weights_;
  std::array<std::vector<size_t>, kDepths.size()> hashes_;  // By depth.
  std::vector<bool> stays_whole_;
  size_t depth_ = 0;
  uint32_t marker_ = 0;
  // By a cut stack's frames, and then its kind of block.
  std::unordered_map<std::vector<uint32_t>, uint32_t, FramesHash> cut_;
  std::vector<uint32_t> positions_;
};

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_FOLDING_H_
