#include "reports/snapshot/encoder.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <tuple>
#include <unordered_set>

#include "reports/snapshot/upb_support.h"
#include "schema/format.h"
#include "schema/snapshot.upb.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

class Encoder {
 public:
  explicit Encoder(const Snapshot& snapshot) : snapshot_(snapshot) {}

  std::string EncodeAsGo(View view) && {
    is_for_go_ = true;
    for (StringId id = 0; id < snapshot_.strings.size(); ++id) {
      // Its readers insist on UTF-8.
      AddString(printable_.emplace_back(Printable(snapshot_.strings[id])));
    }
    AddSampleTypes(view);
    AddTimeAndPeriod();
    for (const Mapping& mapping : snapshot_.mappings) AddMapping(mapping);
    AddMapping({.start = kFirstMadeAddress, .limit = 2 * kFirstMadeAddress});
    for (const Location& location : snapshot_.locations) {
      AddLocation(WithOwnAddress(location));
    }
    for (const Stack& stack : snapshot_.stacks) {
      if (!stack.allocated.empty() || !stack.held.empty()) AddSample(stack);
    }
    return Serialize(profile_);
  }

  std::string Encode(View view) && {
    // The snapshot's strings come first, and so keep their ids.
    for (StringId id = 0; id < snapshot_.strings.size(); ++id) {
      AddString(snapshot_.strings[id]);
    }
    AddSampleTypes(view);
    AddTimeAndPeriod();
    WriteFigures(snapshot_, profile_, arena_);
    for (const Mapping& mapping : snapshot_.mappings) AddMapping(mapping);
    for (const Location& location : snapshot_.locations) AddLocation(location);
    for (const Stack& stack : snapshot_.stacks) AddStack(stack);
    heldmem_Profile_set_complete(profile_, true);

    // upb writes fields by number, and the version must come first. Messages
    // that are joined merge.
    heldmem_Profile* start = Allocated(heldmem_Profile_new(arena_));
    heldmem_Profile_set_format_version(start, kFormatVersion);
    return Serialize(start).append(Serialize(profile_));
  }

 private:
  static constexpr uint64_t kFirstMadeAddress = uint64_t{1} << 61;

  // Scrapers tell locations apart by address alone, from one profile to the
  // next. So one that has none of its own gets one from its lines. Generated
  // code's may be used again.
  Location WithOwnAddress(Location location) {
    if (!location.mapping || !addresses_.insert(location.address).second) {
      std::string text;
      for (const Line& line : location.lines) {
        text.append(snapshot_.strings[line.name]).append("\n");
        text.append(snapshot_.strings[line.file]).append("\n");
        text.append(std::to_string(line.number)).append("\n");
      }
      location.address = kFirstMadeAddress +
                         std::hash<std::string>()(text) % kFirstMadeAddress;
      location.mapping = snapshot_.mappings.size();
    }
    return location;
  }

  std::string Serialize(const heldmem_Profile* profile) {
    size_t size = 0;
    const char* bytes =
        Allocated(heldmem_Profile_serialize(profile, arena_, &size));
    return {bytes, size};
  }

  int64_t AddString(std::string_view text) {
    Allocated(heldmem_Profile_add_string_table(profile_, ToUpb(text), arena_));
    return string_count_++;
  }

  int64_t SetType(heldmem_ValueType* type, std::string_view name,
                  const char* unit) {
    heldmem_ValueType_set_type(Allocated(type), AddString(name));
    heldmem_ValueType_set_unit(type, AddString(unit));
    return heldmem_ValueType_type(type);
  }

  void AddSampleTypes(View view) {
    const auto add = [&](std::string_view name, const char* unit) {
      const int64_t type = SetType(
          heldmem_Profile_add_sample_type(profile_, arena_), name, unit);
      if (name == TraitsOf(view).sample_type &&
          !(is_for_go_ && view == View::kHeld)) {
        heldmem_Profile_set_default_sample_type(profile_, type);
      }
    };
    add("alloc_objects", "count");
    add("alloc_space", "bytes");
    add("inuse_objects", "count");
    add("inuse_space", "bytes");
    if (is_for_go_) return;
    add("growth_space", "bytes");
    add("pinned_space", "bytes");
    add("mapped_space", "bytes");
    add("peak_space", "bytes");
    if (HasProof(snapshot_)) add("lost_space", "bytes");
  }

  void AddTimeAndPeriod() {
    heldmem_Profile_set_time_nanos(profile_,
                                   static_cast<int64_t>(snapshot_.time_nanos));
    // Parca takes a profile with a duration for a difference.
    heldmem_Profile_set_duration_nanos(
        profile_,
        is_for_go_ ? 0 : static_cast<int64_t>(snapshot_.uptime_nanos));
    SetType(heldmem_Profile_mutable_period_type(profile_, arena_), "space",
            "bytes");
    heldmem_Profile_set_period(
        profile_, std::max<int64_t>(
                      static_cast<int64_t>(snapshot_.sampling.interval), 1));
  }

  void AddMapping(const Mapping& from) {
    auto* to = Allocated(heldmem_Profile_add_mapping(profile_, arena_));
    heldmem_Mapping_set_id(to, ++mapping_count_);
    heldmem_Mapping_set_memory_start(to, from.start);
    heldmem_Mapping_set_memory_limit(to, from.limit);
    heldmem_Mapping_set_file_offset(to, from.file_offset);
    if (!is_for_go_) {
      heldmem_Mapping_set_load_bias(to, from.load_bias);
      heldmem_Mapping_set_opened_later(to, from.opened_later);
    }
    heldmem_Mapping_set_filename(to, from.path);
    heldmem_Mapping_set_build_id(to, from.build_id);
    heldmem_Mapping_set_has_functions(to, true);
    heldmem_Mapping_set_has_filenames(to, from.has_debug_info);
    heldmem_Mapping_set_has_line_numbers(to, from.has_debug_info);
    heldmem_Mapping_set_has_inline_frames(to, from.has_debug_info);
  }

  uint64_t FunctionId(const Line& line) {
    const auto [entry, added] = functions_.try_emplace(
        {line.name, line.symbol, line.file}, functions_.size() + 1);
    if (added) {
      auto* to = Allocated(heldmem_Profile_add_function(profile_, arena_));
      heldmem_Function_set_id(to, entry->second);
      heldmem_Function_set_name(to, line.name);
      heldmem_Function_set_system_name(to, line.symbol);
      heldmem_Function_set_filename(to, line.file);
    }
    return entry->second;
  }

  void AddLocation(const Location& from) {
    auto* to = Allocated(heldmem_Profile_add_location(profile_, arena_));
    heldmem_Location_set_id(to, ++location_count_);
    heldmem_Location_set_mapping_id(to, from.mapping ? *from.mapping + 1 : 0);
    heldmem_Location_set_address(to, from.address);
    if (!is_for_go_) {
      heldmem_Location_set_kind(to, static_cast<int32_t>(from.kind));
      heldmem_Location_set_origin(to, static_cast<int32_t>(from.origin));
    }
    for (const Line& line : from.lines) {
      heldmem_Line* added = Allocated(heldmem_Location_add_line(to, arena_));
      heldmem_Line_set_function_id(added, FunctionId(line));
      heldmem_Line_set_line(added, line.number);
    }
  }

  void AddValues(heldmem_Sample* to, std::initializer_list<uint64_t> values) {
    for (const uint64_t value : values) {
      Allocated(
          heldmem_Sample_add_value(to, static_cast<int64_t>(value), arena_));
    }
  }

  // With the four values that Go has.
  heldmem_Sample* AddSample(const Stack& from) {
    auto* to = Allocated(heldmem_Profile_add_sample(profile_, arena_));
    if (!from.locations.empty()) {
      uint64_t* id = Allocated(
          heldmem_Sample_resize_location_id(to, from.locations.size(), arena_));
      for (const uint32_t location : from.locations) *id++ = location + 1;
    }
    AddValues(to, {from.allocated.objects, from.allocated.bytes,
                   from.held.objects, from.held.bytes});
    return to;
  }

  void AddStack(const Stack& from) {
    heldmem_Sample* to = AddSample(from);
    AddValues(to, {from.growth.bytes, from.pinned.bytes, from.mapped.bytes,
                   from.peak.bytes});
    if (HasProof(snapshot_)) AddValues(to, {from.lost.bytes});
    heldmem_Sample_set_lost_variance(to, from.lost.variance);
    heldmem_Sample_set_lost_observed(to, from.lost.observed_bytes);
    heldmem_Sample_set_lost_objects(to, from.lost.objects);
    heldmem_Sample_set_inuse_variance(to, from.held.variance);
    heldmem_Sample_set_inuse_observed(to, from.held.observed_bytes);
    heldmem_Sample_set_alloc_variance(to, from.allocated.variance);
    heldmem_Sample_set_alloc_observed(to, from.allocated.observed_bytes);
    heldmem_Sample_set_growth_variance(to, from.growth.variance);
    heldmem_Sample_set_pinned_variance(to, from.pinned.variance);
    heldmem_Sample_set_mapped_size(to, from.mapped.mapped_size);
    heldmem_Sample_set_mapped_count(to, from.mapped.objects);
    heldmem_Sample_set_reserved_resident(to, from.reserved.bytes);
    heldmem_Sample_set_peak_variance(to, from.peak.variance);
    heldmem_Sample_set_peak_observed(to, from.peak.observed_bytes);
    heldmem_Sample_set_peak_objects(to, from.peak.objects);
    heldmem_Sample_set_coarsest_interval(to, from.held.coarsest_interval);
    heldmem_Sample_set_freed_byte_millis(to, from.freed_byte_millis);
    heldmem_Sample_set_block_kind(to, static_cast<int32_t>(from.block_kind));
    heldmem_Sample_set_copied(to, from.copied.bytes);
    for (const Cohort& cohort : from.cohorts) {
      Allocated(heldmem_Sample_add_cohort_inherited(
          to, cohort.is_inherited ? 1 : 0, arena_));
      Allocated(
          heldmem_Sample_add_cohort_age_millis(to, cohort.age_millis, arena_));
      Allocated(heldmem_Sample_add_cohort_bytes(to, cohort.bytes, arena_));
      Allocated(heldmem_Sample_add_cohort_samples(to, cohort.samples, arena_));
    }
  }

  const Snapshot& snapshot_;
  bool is_for_go_ = false;
  std::deque<std::string> printable_;  // The profile points into these.
  std::unordered_set<uint64_t> addresses_;
  BoundedArena storage_{SIZE_MAX};
  upb_Arena* arena_ = storage_.get();
  heldmem_Profile* profile_ = Allocated(heldmem_Profile_new(arena_));
  int64_t string_count_ = 0;
  uint64_t mapping_count_ = 0;
  uint64_t location_count_ = 0;
  std::map<std::tuple<StringId, StringId, StringId>, uint64_t> functions_;
};

}  // namespace

std::string EncodeSnapshot(const Snapshot& snapshot, View view) {
  return Encoder(snapshot).Encode(view);
}

std::string EncodeAsGo(const Snapshot& snapshot, View view) {
  return Encoder(snapshot).EncodeAsGo(view);
}

}  // namespace heldmem::reports
