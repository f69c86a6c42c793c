#include "reports/snapshot/merger.h"

#include <algorithm>
#include <functional>
#include <string_view>
#include <type_traits>

#include "reports/snapshot/checks.h"
#include "reports/snapshot/view.h"
#include "util/lists.h"
#include "util/numbers.h"

namespace heldmem::reports {
namespace {

// In a sum, ages are first kept in such parts of each instance's uptime.
constexpr uint64_t kAgeSteps = 64;

void AddAges(const Stack& from, uint64_t uptime_millis, Stack& to) {
  for (const Cohort& cohort : from.cohorts) {
    if (cohort.is_inherited) continue;
    const auto step = static_cast<uint64_t>(
        std::min(Ratio(cohort.age_millis, uptime_millis), 0.999) * kAgeSteps);
    auto same = std::ranges::find(to.cohorts, step, &Cohort::age_millis);
    if (same == to.cohorts.end()) same = to.cohorts.insert(same, {step, 0, 0});
    same->bytes += cohort.bytes;
    same->samples += cohort.samples;
  }
  to.freed_byte_millis += from.freed_byte_millis * Ratio(1, uptime_millis);
}

// Follows the field's rule in the schema.
template <typename T>
void AddFigure(const schema::Field& field, T& sum, const T& other) {
  if (field.sum == schema::Sum::kFirst || field.sum == schema::Sum::kDrop) {
    return;
  }
  if constexpr (schema::Message<T>) {
    T::ForEachField(
        [](const auto& inner, auto&... each) { AddFigure(inner, each...); },
        sum, other);
  } else if constexpr (schema::Optional<T>) {
    sum&& other ? AddFigure(field, *sum, *other) : sum.reset();
  } else if constexpr (schema::List<T>) {
    if (sum != other) sum.clear();
  } else if (field.sum == schema::Sum::kLargest || std::is_enum_v<T> ||
             std::is_same_v<T, bool>) {
    sum = std::max(sum, other);
  } else if constexpr (schema::Text<T>) {
    if (sum != other) sum = field.if_mixed;
  } else if constexpr (std::is_integral_v<T>) {
    sum += other;
  }
}

// Empties the fields that mean nothing for a sum.
template <typename T>
void DropFigures(const schema::Field& field, T& sum) {
  if (field.sum == schema::Sum::kDrop) {
    sum = {};
  } else if constexpr (schema::Message<T>) {
    T::ForEachField(
        [](const auto& inner, auto& member) { DropFigures(inner, member); },
        sum);
  } else if constexpr (schema::Optional<T>) {
    if (sum) DropFigures(field, *sum);
  }
}

void CopyWholeProcess(const Snapshot& from, Snapshot& to) {
  static_cast<ProcessFigures&>(to) = from;
  to.process.instances = 1;
  to.time_nanos = from.time_nanos;
  to.uptime_nanos = from.uptime_nanos;
  to.naming = from.naming;
  to.folded = from.folded;
}

void AddTallies(const Stack& from, Stack& to) {
  for (const ViewTraits& view : kViews) to.*view.tally += from.*view.tally;
  to.reserved += from.reserved;
  to.copied += from.copied;
  to.block_kind = std::max(to.block_kind, from.block_kind);
}

}  // namespace

void AddSameStack(const Stack& from, Stack& to) {
  AddTallies(from, to);
  to.cohorts.insert(to.cohorts.end(), from.cohorts.begin(), from.cohorts.end());
  to.freed_byte_millis += from.freed_byte_millis;
}

size_t FramesHash::operator()(std::span<const uint32_t> locations) const {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(locations.data()),
       locations.size() * sizeof(uint32_t)});
}

size_t Merger::Hash::operator()(const LocationKey& key) const {
  const auto& [mapping, offset, name, file, line] = key;
  return (offset * 0x9E3779B97F4A7C15) ^ uint64_t { name } << 20 ^ line;
}

uint32_t Merger::InternMapping(const Snapshot& other, const Mapping& mapping) {
  Mapping copy = mapping;
  copy.path = merged_.strings.Intern(other.strings[mapping.path]);
  copy.build_id = merged_.strings.Intern(other.strings[mapping.build_id]);
  const auto [entry, added] = mappings_.try_emplace(
      {copy.path, copy.build_id, copy.has_debug_info}, merged_.mappings.size());
  if (added) merged_.mappings.push_back(copy);
  return entry->second;
}

uint32_t Merger::InternLocation(const Snapshot& other, const Location& location,
                                std::optional<uint32_t> mapping) {
  const auto intern = [&](StringId id) {
    return merged_.strings.Intern(other.strings[id]);
  };
  const uint64_t offset =
      location.mapping
          ? location.address - other.mappings[*location.mapping].load_bias
          : 0;
  const Line& outermost = location.lines.back();
  const auto [entry, added] =
      locations_.try_emplace({mapping, offset, intern(outermost.name),
                              intern(outermost.file), outermost.number},
                             merged_.locations.size());
  if (added) {
    Location& copy = merged_.locations.emplace_back(location);
    copy.mapping = mapping;
    if (mapping) copy.address = offset + merged_.mappings[*mapping].load_bias;
    for (Line& line : copy.lines) {
      line = {intern(line.name), intern(line.symbol), intern(line.file),
              line.number};
    }
  }
  return entry->second;
}

std::vector<uint32_t> Merger::InternLocations(const Snapshot& other) {
  const auto mappings = Map(other.mappings, [&](const Mapping& mapping) {
    return InternMapping(other, mapping);
  });
  return Map(other.locations, [&](const Location& location) {
    return InternLocation(other, location,
                          location.mapping
                              ? std::optional(mappings[*location.mapping])
                              : std::nullopt);
  });
}

void Merger::CopyFramesTo(Snapshot& other) {
  const std::vector<uint32_t> ids = InternLocations(other);
  const auto intern = [&](StringId id) {
    return other.strings.Intern(merged_.strings[id]);
  };
  for (size_t i = 0; i < ids.size(); ++i) {
    const Location& named = merged_.locations[ids[i]];
    other.locations[i].kind = named.kind;
    other.locations[i].lines = Map(named.lines, [&](const Line& line) {
      return Line{intern(line.name), intern(line.symbol), intern(line.file),
                  line.number};
    });
  }
  for (Mapping& mapping : other.mappings) {
    mapping.has_debug_info =
        merged_.mappings[InternMapping(other, mapping)].has_debug_info;
  }
}

std::vector<uint32_t> Merger::Intern(const Snapshot& other) {
  const std::vector<uint32_t> locations = InternLocations(other);
  std::vector<uint32_t> stacks, frames;
  for (const Stack& stack : other.stacks) {
    frames.clear();
    for (const uint32_t id : stack.locations) frames.push_back(locations[id]);
    const auto [entry, added] =
        stacks_.try_emplace(frames, merged_.stacks.size());
    if (added) merged_.stacks.emplace_back().locations = frames;
    stacks.push_back(entry->second);
  }
  CheckLimit(merged_.stacks.size(), kMaxTableEntries, "distinct stack");
  return stacks;
}

void Merger::Become(const Snapshot& other) {
  const std::vector<uint32_t> stacks = Intern(other);
  for (Stack& stack : merged_.stacks) {
    Stack blank;
    blank.locations = std::move(stack.locations);
    stack = std::move(blank);
  }
  CopyWholeProcess(other, merged_);
  ForEachStackPosition(
      merged_, [&](uint32_t& position) { position = stacks[position]; });
  for (size_t i = 0; i < stacks.size(); ++i) {
    AddSameStack(other.stacks[i], merged_.stacks[stacks[i]]);
  }
}

void Merger::Add(const Snapshot& other) {
  const std::vector<uint32_t> stacks = Intern(other);
  if (added_++ == 0) {
    CopyWholeProcess(other, merged_);
  } else {
    merged_.time_nanos = std::max(merged_.time_nanos, other.time_nanos);
    AddFigure<ProcessFigures>({}, merged_, other);
  }
  heritage_.resize(merged_.stacks.size());
  total_uptime_nanos_ += static_cast<double>(other.uptime_nanos);
  for (size_t i = 0; i < stacks.size(); ++i) {
    const Stack& from = other.stacks[i];
    Stack& to = merged_.stacks[stacks[i]];
    const Tally inherited = InheritedOf(from);
    Stack own;
    AddTallies(from, own);
    if (!inherited.empty()) {
      const auto own_share = [&](const Tally& tally) {
        return 1 - std::min(Ratio(inherited.bytes, tally.bytes), 1.0);
      };
      // Growth is not a count of blocks, so it goes as they do.
      own.growth = own.growth.Scaled(own_share(own.allocated));
      for (Tally* tally : {&own.held, &own.allocated, &own.peak}) {
        *tally = tally->Scaled(own_share(*tally));
      }
    }
    AddTallies(own, to);
    AddAges(from, UptimeMillis(other), to);
    Heritage& heritage = heritage_[stacks[i]];
    heritage.most_own_bytes = std::max(heritage.most_own_bytes, own.held.bytes);
    if (inherited.bytes > heritage.most_inherited.bytes) {
      heritage.most_inherited = inherited;
    }
  }
}

void Merger::FinishSum() {
  DropFigures<ProcessFigures>({}, merged_);
  merged_.process.instances = added_;
  merged_.uptime_nanos = static_cast<uint64_t>(total_uptime_nanos_ / added_);
  // The parent's own blocks are those that the others inherited, unless it has
  // freed them or is not in the sum.
  for (size_t i = 0; i < heritage_.size(); ++i) {
    const auto& [inherited, own_bytes] = heritage_[i];
    if (inherited.bytes <= own_bytes) continue;
    const Tally more = inherited.Scaled(1 - Ratio(own_bytes, inherited.bytes));
    Stack& stack = merged_.stacks[i];
    for (Tally* tally : {&stack.held, &stack.allocated, &stack.peak}) {
      *tally += more;
    }
    stack.cohorts.push_back({kAgeSteps - 1, more.bytes, 1});
  }
  const uint64_t uptime = UptimeMillis(merged_);
  for (Stack& stack : merged_.stacks) {
    stack.freed_byte_millis *= static_cast<double>(uptime);
    for (Cohort& cohort : stack.cohorts) {
      cohort.age_millis =
          (2 * cohort.age_millis + 1) * uptime / (2 * kAgeSteps);
    }
  }
}

}  // namespace heldmem::reports
