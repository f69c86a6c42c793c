// A snapshot in memory. schema/snapshot.proto explains the figures. Unlike in
// the file, every reference is an index, and every index is valid.

#ifndef HELDMEM_REPORTS_SNAPSHOT_SNAPSHOT_H_
#define HELDMEM_REPORTS_SNAPSHOT_SNAPSHOT_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "reports/snapshot/figures.h"

namespace heldmem::reports {

using StringId = uint32_t;

// Equal strings have equal ids, and views of them last as long as the table.
class StringTable {
 public:
  static constexpr StringId kEmpty = 0;

  StringTable() { Intern(""); }
  // A copy's keys would point into the original.
  StringTable(StringTable&&) noexcept = default;
  StringTable& operator=(StringTable&&) = default;

  StringId Intern(std::string_view text) {
    if (const auto found = ids_.find(text); found != ids_.end()) {
      return found->second;
    }
    const auto id = static_cast<StringId>(strings_.size());
    ids_.emplace(strings_.emplace_back(text), id);
    return id;
  }
  std::string_view operator[](StringId id) const { return strings_[id]; }
  size_t size() const { return strings_.size(); }

 private:
  std::deque<std::string> strings_;
  std::unordered_map<std::string_view, StringId> ids_;
};

// Sampled blocks, scaled up, or mappings. Every member adds across stacks.
struct Tally {
  uint64_t objects = 0;
  uint64_t bytes = 0;
  double variance = 0;
  uint64_t observed_bytes = 0;
  uint64_t mapped_size = 0;  // Of mappings, whose `bytes` are those resident.
  uint64_t coarsest_interval = 0;  // Of thinned samples. The largest counts.

  Tally& operator+=(const Tally& other) {
    objects += other.objects;
    bytes += other.bytes;
    variance += other.variance;
    observed_bytes += other.observed_bytes;
    mapped_size += other.mapped_size;
    coarsest_interval = std::max(coarsest_interval, other.coarsest_interval);
    return *this;
  }
  // For a `share` from 0 to 1.
  Tally Scaled(double share) const {
    const auto part = [&](uint64_t whole) {
      return std::min(whole, static_cast<uint64_t>(std::round(
                                 static_cast<double>(whole) * share)));
    };
    return {part(objects),        part(bytes),       variance * share,
            part(observed_bytes), part(mapped_size), coarsest_interval};
  }

  // Orders by bytes, and mappings with as many resident by their size.
  std::pair<uint64_t, uint64_t> Rank() const { return {bytes, mapped_size}; }
  bool empty() const { return bytes == 0 && mapped_size == 0; }
  bool operator==(const Tally&) const = default;
};

// Live samples of like age.
struct Cohort {
  uint64_t age_millis = 0;
  uint64_t bytes = 0;
  uint64_t samples = 0;
  bool is_inherited = false;

  bool operator==(const Cohort&) const = default;
};

struct Stack {
  std::vector<uint32_t> locations;  // Innermost first.
  Tally held;
  Tally allocated;
  Tally peak;
  Tally growth;
  Tally pinned;
  Tally mapped;
  Tally lost;
  Tally reserved;  // Only `bytes`: Sample.reserved_resident.
  Tally copied;    // Likewise: Sample.copied.
  std::vector<Cohort> cohorts;
  double freed_byte_millis = 0;
  BlockKind block_kind = BlockKind::kMallocBlock;

  bool operator==(const Stack&) const = default;
};

inline bool IsPythonObject(BlockKind kind) {
  return kind == BlockKind::kPythonObject ||
         kind == BlockKind::kReusedPythonObject;
}

// The part of what it holds that the process had from its parent.
inline Tally InheritedOf(const Stack& stack) {
  double bytes = 0, all = 0;
  for (const Cohort& cohort : stack.cohorts) {
    all += static_cast<double>(cohort.bytes);
    if (cohort.is_inherited) bytes += static_cast<double>(cohort.bytes);
  }
  return bytes == 0 ? Tally() : stack.held.Scaled(bytes / all);
}

struct Mapping {
  uint64_t start = 0;
  uint64_t limit = 0;
  uint64_t file_offset = 0;
  uint64_t load_bias = 0;
  StringId path = StringTable::kEmpty;
  StringId build_id = StringTable::kEmpty;
  // Its locations already have their lines and inlined frames.
  bool has_debug_info = false;
  bool opened_later = false;
};

struct Line {
  StringId name = StringTable::kEmpty;
  StringId symbol = StringTable::kEmpty;  // The name before demangling.
  StringId file = StringTable::kEmpty;
  uint32_t number = 0;  // 0 when not known.
};

struct Location {
  std::optional<uint32_t> mapping;
  uint64_t address = 0;
  FrameKind kind = FrameKind::kNative;
  // Never empty. Innermost first: all but the last were inlined.
  std::vector<Line> lines;
  ClassOrigin origin = ClassOrigin::kOtherOrigin;
};

// What the user says of how sites are to be named. It is not in the file.
struct Naming {
  std::vector<std::string> own;   // Prefixes of functions, modules or sources.
  std::vector<std::string> skip;  // Functions or modules; may end in '*'.
};

struct Snapshot : ProcessFigures {
  uint64_t time_nanos = 0;
  uint64_t uptime_nanos = 0;

  StringTable strings;
  std::vector<Mapping> mappings;
  std::vector<Location> locations;
  std::vector<Stack> stacks;

  Naming naming;
  // Those that were cut to `depth` as it was read, for a summary.
  struct {
    size_t stacks = 0, depth = 0;
  } folded;
};

inline uint64_t UptimeMillis(const Snapshot& snapshot) {
  return snapshot.uptime_nanos / 1'000'000;
}

inline uint64_t TimeMillis(const Snapshot& snapshot) {
  return snapshot.time_nanos / 1'000'000;
}

// Whether its files and sockets were counted. One that was written in a hurry
// has no survey, and one from before timelines no holdings.
inline bool KnowsFiles(const Snapshot& snapshot) {
  return !snapshot.holdings.empty() ||
         (snapshot.ledger && !snapshot.timeline.empty());
}

inline std::optional<uint64_t> ResidentBytes(const Snapshot& snapshot) {
  return snapshot.ledger ? snapshot.ledger->total
                         : snapshot.process.resident_bytes;
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_SNAPSHOT_H_
