// Brings the stacks of several snapshots together, whatever addresses their
// code was loaded at, in memory that follows the number of distinct stacks.

#ifndef HELDMEM_REPORTS_SNAPSHOT_MERGER_H_
#define HELDMEM_REPORTS_SNAPSHOT_MERGER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

struct FramesHash {
  size_t operator()(std::span<const uint32_t> locations) const;
};

// For two stacks of one process that read the same.
void AddSameStack(const Stack& from, Stack& to);

class Merger {
 public:
  // Where each stack of `other` is in merged(). Those that are new are added,
  // with no figures. They are still found after merged() has been symbolized.
  std::vector<uint32_t> Intern(const Snapshot& other);

  // Gives merged() all the figures of `other`, and of no snapshot before it.
  void Become(const Snapshot& other);

  // Adds the figures of `other`, as those of another instance of a service.
  // Blocks that several have from one parent count once. Call FinishSum after
  // the last.
  void Add(const Snapshot& other);
  void FinishSum();

  // Gives `other`, which has been interned, the frames that merged() now has
  // for it. So many snapshots are symbolized for the price of one.
  void CopyFramesTo(Snapshot& other);

  Snapshot& merged() { return merged_; }

 private:
  // The mapping, the offset in it, and the outermost name, file and line.
  using LocationKey = std::tuple<std::optional<uint32_t>, uint64_t, StringId,
                                 StringId, uint32_t>;
  struct Hash {
    size_t operator()(const LocationKey& key) const;
  };

  // Of one stack, over the instances of a sum.
  struct Heritage {
    Tally most_inherited;
    uint64_t most_own_bytes = 0;
  };

  std::vector<uint32_t> InternLocations(const Snapshot& other);
  uint32_t InternMapping(const Snapshot& other, const Mapping& mapping);
  uint32_t InternLocation(const Snapshot& other, const Location& location,
                          std::optional<uint32_t> mapping);

  Snapshot merged_;
  std::map<std::tuple<StringId, StringId, bool>, uint32_t> mappings_;
  std::unordered_map<LocationKey, uint32_t, Hash> locations_;
  std::unordered_map<std::vector<uint32_t>, uint32_t, FramesHash> stacks_;
  std::vector<Heritage> heritage_;  // By stack.
  uint32_t added_ = 0;
  double total_uptime_nanos_ = 0;
};

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_MERGER_H_
