#include "reports/snapshot/reader.h"

#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "base/parse.h"
#include "reports/snapshot/checks.h"
#include "reports/snapshot/folding.h"
#include "reports/snapshot/gzip.h"
#include "reports/snapshot/upb_support.h"
#include "reports/snapshot/wire.h"
#include "schema/format.h"
#include "schema/snapshot.upb.h"
#include "util/error.h"
#include "util/file.h"
#include "util/lists.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// The tag of Profile.format_version, with which every snapshot starts.
constexpr std::string_view kMagic = "\xc0\xb5\x03";

constexpr double kMaxVariance = 0x1p124;

template <typename Element>
std::span<Element> Table(std::span<Element> table, std::string_view noun) {
  CheckLimit(table.size(), kMaxTableEntries, noun);
  return table;
}

// Leaves one frame of each run of unnamed generated frames. How many there are
// depends on what the runtime inlined, and would only split equal stacks.
void CollapseGeneratedRuns(Snapshot& snapshot) {
  const auto unnamed = Map(snapshot.locations, [&](const Location& location) {
    return location.kind == FrameKind::kGenerated &&
           snapshot.strings[location.lines.front().name] == kGeneratedCodeName;
  });
  for (Stack& stack : snapshot.stacks) {
    const auto rest = std::ranges::unique(
        stack.locations,
        [&](uint32_t a, uint32_t b) { return unnamed[a] && unnamed[b]; });
    stack.locations.erase(rest.begin(), rest.end());
  }
}

Error CutOrCorrupt() { return Error("the file is cut short or corrupt"); }

// Whether `bytes` are such a message. It then points into them.
template <typename Message>
bool Parse(std::string_view bytes, const upb_MiniTable& type, Message* message,
           const BoundedArena& arena) {
  const upb_DecodeStatus status =
      upb_Decode(bytes.data(), bytes.size(), UPB_UPCAST(message), &type,
                 nullptr, kUpb_DecodeOption_AliasString, arena.get());
  if (status == kUpb_DecodeStatus_OutOfMemory) {
    throw Error("decoding it takes more memory than the limit of " +
                FormatSize(kMaxDecodingBytes));
  }
  return status == kUpb_DecodeStatus_Ok;
}

// Checks a parsed profile while it builds the model.
class Converter {
 public:
  Converter(const heldmem_Profile* profile,
            std::span<const std::string_view> samples)
      : profile_(profile), samples_(samples) {}

  Snapshot Convert(size_t most_stacks) && {
    snapshot_.time_nanos =
        std::max<int64_t>(heldmem_Profile_time_nanos(profile_), 0);
    snapshot_.uptime_nanos =
        std::max<int64_t>(heldmem_Profile_duration_nanos(profile_), 0);
    ReadFigures(profile_, snapshot_);
    CheckFigures();
    snapshot_.process.instances = std::max(snapshot_.process.instances, 1U);
    ReadStrings();
    ReadMappings();
    ReadFunctions();
    ReadLocations();
    CheckStackPositions();
    ReadStacks(most_stacks);
    CollapseGeneratedRuns(snapshot_);
    return std::move(snapshot_);
  }

 private:
  // What the schema's Rules cannot say.
  void CheckFigures() const {
    const std::optional<Ledger>& ledger = snapshot_.ledger;
    if (ledger && (SumOfParts(*ledger) != ledger->total ||
                   ledger->mappings_without_stack > ledger->mappings ||
                   RuntimeHeapBytes(*ledger) > ledger->mappings)) {
      throw Corrupt("the parts of its resident memory do not add up");
    }
    // Beyond this, a double no longer tells one millisecond from the next.
    constexpr uint64_t kLatestMillis = uint64_t{1} << 48;
    for (const TimelinePoint& point : snapshot_.timeline) {
      if (point.uptime_millis > kLatestMillis) {
        throw Corrupt("a time in its timeline is out of range");
      }
    }
    if (snapshot_.sampling.interval > kMaxSampleInterval) {
      throw Corrupt("the sampling interval is out of range");
    }
  }

  void CheckStackPositions() {
    ForEachStackPosition(snapshot_, [&](uint32_t position) {
      if (position >= samples_.size()) {
        throw Corrupt("a holding's or retainer's stack does not exist");
      }
    });
  }

  void ReadStrings() {
    for (const upb_StringView text :
         Table(Repeated(heldmem_Profile_string_table, profile_), "string")) {
      strings_.push_back(snapshot_.strings.Intern(Text(text)));
    }
  }

  StringId String(int64_t index) const {
    if (static_cast<uint64_t>(index) >= strings_.size()) {
      throw Corrupt("string " + std::to_string(index) + " does not exist");
    }
    return strings_[index];
  }

  void ReadMappings() {
    for (const heldmem_Mapping* from :
         Table(Repeated(heldmem_Profile_mapping, profile_), "mapping")) {
      mapping_ids_.Append(heldmem_Mapping_id(from));
      snapshot_.mappings.push_back({
          .start = heldmem_Mapping_memory_start(from),
          .limit = heldmem_Mapping_memory_limit(from),
          .file_offset = heldmem_Mapping_file_offset(from),
          .load_bias = heldmem_Mapping_load_bias(from),
          .path = String(heldmem_Mapping_filename(from)),
          .build_id = String(heldmem_Mapping_build_id(from)),
          .has_debug_info = heldmem_Mapping_has_line_numbers(from),
          .opened_later = heldmem_Mapping_opened_later(from),
      });
    }
  }

  void ReadFunctions() {
    for (const heldmem_Function* from :
         Table(Repeated(heldmem_Profile_function, profile_), "function")) {
      function_ids_.Append(heldmem_Function_id(from));
      const StringId name = String(heldmem_Function_name(from));
      const StringId symbol = String(heldmem_Function_system_name(from));
      functions_.push_back({
          .name = name != StringTable::kEmpty ? name : symbol,
          .symbol = symbol != StringTable::kEmpty ? symbol : name,
          .file = String(heldmem_Function_filename(from)),
      });
    }
  }

  void ReadLocations() {
    size_t total_lines = 0;
    for (const heldmem_Location* from :
         Table(Repeated(heldmem_Profile_location, profile_), "location")) {
      location_ids_.Append(heldmem_Location_id(from));
      Location& to = snapshot_.locations.emplace_back();
      if (const uint64_t id = heldmem_Location_mapping_id(from); id != 0) {
        to.mapping = mapping_ids_[id];
      }
      to.address = heldmem_Location_address(from);
      to.kind = Known(static_cast<FrameKind>(heldmem_Location_kind(from)));
      to.origin =
          Known(static_cast<ClassOrigin>(heldmem_Location_origin(from)));

      const auto lines = Repeated(heldmem_Location_line, from);
      if (lines.empty()) throw Corrupt("a location has no function");
      CheckLimit(total_lines += lines.size(), kMaxTableEntries, "line");
      line_counts_.push_back(lines.size());
      for (const heldmem_Line* line : lines) {
        to.lines.push_back(
            functions_[function_ids_[heldmem_Line_function_id(line)]]);
        to.lines.back().number =
            std::clamp<int64_t>(heldmem_Line_line(line), 0, UINT32_MAX);
      }
    }
  }

  size_t SampleType(std::string_view name) const {
    const auto types = Repeated(heldmem_Profile_sample_type, profile_);
    for (size_t i = 0; i < types.size(); ++i) {
      const StringId type = String(heldmem_ValueType_type(types[i]));
      if (snapshot_.strings[type] == name) return i;
    }
    throw Corrupt("it has no " + std::string(name) + " figures");
  }

  // Returns `tally`, having checked it and added it to `total`.
  static Tally Checked(const Tally& tally, Tally& total) {
    if (tally.objects > kMaxTotal - total.objects ||
        tally.bytes > kMaxTotal - total.bytes ||
        tally.observed_bytes > kMaxTotal - total.observed_bytes ||
        tally.mapped_size > kMaxTotal - total.mapped_size ||
        tally.coarsest_interval > kMaxSampleInterval ||
        std::isnan(tally.variance) || tally.variance < 0 ||
        tally.variance > kMaxVariance) {
      throw Corrupt("a stack's figures are out of range");
    }
    total += tally;
    return tally;
  }

  void ReadStacks(size_t most) {
    Stack sum;
    if (samples_.size() <= most) {
      snapshot_.stacks.reserve(samples_.size());
      sum = ForEachStack(
          [&](Stack stack) { snapshot_.stacks.push_back(std::move(stack)); });
    } else {
      StackFolder folder(snapshot_, most);
      ForEachStack([&](const Stack& stack) { folder.Survey(stack); });
      folder.Plan();
      sum = ForEachStack([&](Stack stack) { folder.Add(std::move(stack)); });
      folder.Finish();
    }
    // The process runs on while it is read, and the peak lags with thinning.
    if (sum.held.bytes > sum.peak.bytes) {
      for (Stack& stack : snapshot_.stacks) stack.peak = stack.held;
      snapshot_.process.peak_age_millis = 0;
    }
  }

  // Returns the sum of their tallies.
  Stack ForEachStack(const std::function<void(Stack)>& visit) {
    const size_t types = Repeated(heldmem_Profile_sample_type, profile_).size();
    const size_t alloc_objects = SampleType("alloc_objects");
    const size_t alloc_space = SampleType("alloc_space");
    const size_t inuse_objects = SampleType("inuse_objects");
    const size_t inuse_space = SampleType("inuse_space");
    const size_t growth_space = SampleType("growth_space");
    const size_t pinned_space = SampleType("pinned_space");
    const size_t mapped_space = SampleType("mapped_space");
    const size_t peak_space = SampleType("peak_space");
    const bool has_lost = HasProof(snapshot_);
    const size_t lost_space = has_lost ? SampleType("lost_space") : 0;

    Stack sum;
    total_frames_ = 0;
    for (const std::string_view bytes : samples_) {
      const BoundedArena arena(kMaxDecodingBytes);
      heldmem_Sample* parsed = Allocated(heldmem_Sample_new(arena.get()));
      if (!Parse(bytes, heldmem__Sample_msg_init, parsed, arena)) {
        throw CutOrCorrupt();
      }
      const heldmem_Sample* from = parsed;
      const auto values = Repeated(heldmem_Sample_value, from);
      if (values.size() != types) {
        throw Corrupt("a stack has the wrong number of figures");
      }
      // A negative value becomes a huge one, which Checked refuses.
      const auto value = [&](size_t i) -> uint64_t { return values[i]; };
      const uint64_t coarsest = heldmem_Sample_coarsest_interval(from);
      visit({
          .locations = ReadFrames(from),
          .held = Checked({value(inuse_objects), value(inuse_space),
                           heldmem_Sample_inuse_variance(from),
                           heldmem_Sample_inuse_observed(from), 0, coarsest},
                          sum.held),
          .allocated =
              Checked({value(alloc_objects), value(alloc_space),
                       heldmem_Sample_alloc_variance(from),
                       heldmem_Sample_alloc_observed(from), 0, coarsest},
                      sum.allocated),
          .peak = Checked({heldmem_Sample_peak_objects(from), value(peak_space),
                           heldmem_Sample_peak_variance(from),
                           heldmem_Sample_peak_observed(from), 0, coarsest},
                          sum.peak),
          .growth = Checked({.bytes = value(growth_space),
                             .variance = heldmem_Sample_growth_variance(from)},
                            sum.growth),
          .pinned = Checked({.bytes = value(pinned_space),
                             .variance = heldmem_Sample_pinned_variance(from)},
                            sum.pinned),
          .mapped = Checked({.objects = heldmem_Sample_mapped_count(from),
                             .bytes = value(mapped_space),
                             .mapped_size = heldmem_Sample_mapped_size(from)},
                            sum.mapped),
          .lost = has_lost ? Checked({heldmem_Sample_lost_objects(from),
                                      value(lost_space),
                                      heldmem_Sample_lost_variance(from),
                                      heldmem_Sample_lost_observed(from), 0,
                                      coarsest},
                                     sum.lost)
                           : Tally(),
          .reserved = Checked({.bytes = heldmem_Sample_reserved_resident(from)},
                              sum.reserved),
          .copied = Checked({.bytes = heldmem_Sample_copied(from)}, sum.copied),
          .cohorts = ReadCohorts(from),
          .freed_byte_millis = ReadFreed(from),
          .block_kind =
              Known(static_cast<BlockKind>(heldmem_Sample_block_kind(from))),
      });
    }
    return sum;
  }

  std::vector<uint32_t> ReadFrames(const heldmem_Sample* sample) {
    const auto ids = Repeated(heldmem_Sample_location_id, sample);
    std::vector<uint32_t> locations;
    locations.reserve(std::min(ids.size(), kMaxStackDepth));
    size_t depth = 0;
    for (const uint64_t id : ids) {
      locations.push_back(location_ids_[id]);
      depth += line_counts_[locations.back()];
      if (depth > kMaxStackDepth) {
        throw Error("a stack is deeper than the limit of " +
                    FormatCount(kMaxStackDepth, "frame"));
      }
    }
    CheckLimit(total_frames_ += depth, kMaxTotalFrames, "frame");
    return locations;
  }

  static double ReadFreed(const heldmem_Sample* sample) {
    const double freed = heldmem_Sample_freed_byte_millis(sample);
    if (!std::isfinite(freed) || freed < 0) {
      throw Corrupt("a stack's lifetimes are out of range");
    }
    return freed;
  }

  std::vector<Cohort> ReadCohorts(const heldmem_Sample* sample) const {
    const auto ages = Repeated(heldmem_Sample_cohort_age_millis, sample);
    const auto bytes = Repeated(heldmem_Sample_cohort_bytes, sample);
    const auto samples = Repeated(heldmem_Sample_cohort_samples, sample);
    const auto inherited = Repeated(heldmem_Sample_cohort_inherited, sample);
    // Ages are rounded, and by a coarser clock than the uptime.
    const uint64_t oldest_own = UptimeMillis(snapshot_) / 25 * 26 + 50;
    if (bytes.size() != ages.size() || samples.size() != ages.size() ||
        (!inherited.empty() && inherited.size() != ages.size())) {
      throw Corrupt("a stack's lists of ages differ in length");
    }
    std::vector<Cohort> cohorts(ages.size());
    for (size_t i = 0; i < ages.size(); ++i) {
      if (bytes[i] > kMaxTotal || samples[i] > kMaxTotal ||
          ages[i] > kMaxTotal) {
        throw Corrupt("a stack's ages are out of range");
      }
      cohorts[i] = {
          ages[i], bytes[i], samples[i],
          inherited.empty() ? ages[i] > oldest_own : inherited[i] != 0};
    }
    return cohorts;
  }

  const heldmem_Profile* profile_;
  const std::span<const std::string_view> samples_;
  Snapshot snapshot_;
  std::vector<StringId> strings_;
  std::vector<Line> functions_;
  std::vector<uint32_t> line_counts_;  // By location; dense, for the cache.
  IdIndex mapping_ids_{"mapping"};
  IdIndex function_ids_{"function"};
  IdIndex location_ids_{"location"};
  size_t total_frames_ = 0;
};

void CheckNotNewer(uint32_t version) {
  if (version > kFormatVersion) {
    throw Error("written in a newer format (version " +
                std::to_string(version) + "; this heldmem reads version " +
                std::to_string(kFormatVersion) + "): upgrade heldmem");
  }
}

// The version at the start of a file, where it can be read even if the rest is
// laid out in a way that this reader does not know. 0 if there is none.
uint32_t LeadingVersion(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) return 0;
  bytes.remove_prefix(kMagic.size());
  return TakeVarint(bytes).value_or(0);
}

Snapshot DecodeUnzipped(std::string_view bytes, size_t most_stacks) {
  if (bytes.empty()) throw Error("the file is empty");
  const uint32_t leading_version = LeadingVersion(bytes);
  CheckNotNewer(leading_version);

  const BoundedArena arena(kMaxDecodingBytes);
  heldmem_Profile* profile = Allocated(heldmem_Profile_new(arena.get()));
  const SplitProfile parts(bytes, kMaxTableEntries);
  if (!Parse(parts.rest, heldmem__Profile_msg_init, profile, arena)) {
    throw leading_version != 0 ? CutOrCorrupt()
                               : Error("not a heldmem snapshot");
  }
  if (heldmem_Profile_format_version(profile) == 0) {
    throw Error(Repeated(heldmem_Profile_sample_type, profile).empty()
                    ? "not a heldmem snapshot"
                    : "not a heldmem snapshot, but a pprof profile from "
                      "another tool: open it with pprof");
  }
  CheckNotNewer(heldmem_Profile_format_version(profile));
  if (!heldmem_Profile_complete(profile)) throw CutShort();
  return Converter(profile, parts.samples).Convert(most_stacks);
}

}  // namespace

Snapshot DecodeSnapshot(std::string_view bytes, size_t most_stacks) {
  if (bytes.size() > kMaxSnapshotBytes) {
    throw Error("larger than the limit of " + FormatSize(kMaxSnapshotBytes));
  }
  return IsGzip(bytes)
             ? DecodeUnzipped(Gunzip(bytes, kMaxSnapshotBytes), most_stacks)
             : DecodeUnzipped(bytes, most_stacks);
}

Snapshot ReadSnapshot(const std::string& path, size_t most_stacks) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw SystemError(path);
  if (S_ISDIR(status.st_mode)) throw SystemError(path, EISDIR);
  if (!S_ISREG(status.st_mode)) throw Error(path + ": not a regular file");
  if (static_cast<size_t>(status.st_size) > kMaxSnapshotBytes) {
    throw Error(path + ": larger than the limit of " +
                FormatSize(kMaxSnapshotBytes) + " for a snapshot");
  }
  const std::optional<std::string> bytes =
      ReadUpTo(OpenRegularFile(path), kMaxSnapshotBytes);
  if (!bytes) throw SystemError(path);
  try {
    return DecodeSnapshot(*bytes, most_stacks);
  } catch (const Error& error) {
    throw Error(path + ": " + error.what());
  }
}

}  // namespace heldmem::reports
