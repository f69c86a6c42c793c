// A snapshot in memory. schema/snapshot.proto explains the figures. Unlike in
// the file, every reference is an index, and every index is valid.

#ifndef HELDMEM_REPORTS_SNAPSHOT_SNAPSHOT_H_
#define HELDMEM_REPORTS_SNAPSHOT_SNAPSHOT_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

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

// Sampled blocks, scaled up. Every member adds across stacks.
struct Tally {
  uint64_t objects = 0;
  uint64_t bytes = 0;
  double variance = 0;
  uint64_t observed_bytes = 0;

  Tally& operator+=(const Tally& other) {
    objects += other.objects;
    bytes += other.bytes;
    variance += other.variance;
    observed_bytes += other.observed_bytes;
    return *this;
  }
  bool operator==(const Tally&) const = default;
};

// Live samples of like age.
struct Cohort {
  uint64_t age_millis = 0;
  uint64_t bytes = 0;
  uint64_t samples = 0;

  bool operator==(const Cohort&) const = default;
};

struct Stack {
  std::vector<uint32_t> locations;  // Innermost first.
  Tally held;
  Tally allocated;
  std::vector<Cohort> cohorts;

  bool operator==(const Stack&) const = default;
};

// Which of a stack's tallies a report is about.
enum class View { kHeld, kAllocated };

inline const Tally& TallyOf(const Stack& stack, View view) {
  return view == View::kHeld ? stack.held : stack.allocated;
}

inline std::string_view NameOf(View view) {
  return view == View::kHeld ? "held" : "allocated";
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
};

// In the schema's order.
enum class FrameKind : uint8_t {
  kNative,
  kStripped,
  kGenerated,
  kMarker,
  kJava,
  kThread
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
};

// In the schema's order.
enum class Jvm : uint8_t {
  kNone,
  kHotSpot,
  kHotSpotOff,
  kHotSpotUnreached,
  kOther
};

struct ProcessInfo {
  std::string program;
  uint32_t pid = 0;
  uint64_t start_millis = 0;
  uint32_t sequence = 0;
  std::string reason;
  std::string glibc_version;
  std::string heldmem_version;
  std::optional<uint64_t> resident_bytes;
  Jvm jvm = Jvm::kNone;

  bool operator==(const ProcessInfo&) const = default;
};

struct AllocatorInfo {
  std::string name;
  std::string version;
  std::vector<std::string> settings;
  std::string shadowed_by;

  bool operator==(const AllocatorInfo&) const = default;
};

struct SamplingInfo {
  uint64_t interval = 0;  // 0 when every block is recorded.
  uint64_t lost_samples = 0;
  uint64_t lost_bytes = 0;
  uint64_t lost_frees = 0;
  uint64_t table_bytes = 0;
  uint64_t folded_stacks = 0;

  bool operator==(const SamplingInfo&) const = default;
};

struct Snapshot {
  uint64_t time_nanos = 0;
  uint64_t uptime_nanos = 0;
  ProcessInfo process;
  AllocatorInfo allocator;
  SamplingInfo sampling;

  StringTable strings;
  std::vector<Mapping> mappings;
  std::vector<Location> locations;
  std::vector<Stack> stacks;
};

inline Tally TotalOf(const Snapshot& snapshot, View view) {
  Tally total;
  for (const Stack& stack : snapshot.stacks) total += TallyOf(stack, view);
  return total;
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_SNAPSHOT_H_
