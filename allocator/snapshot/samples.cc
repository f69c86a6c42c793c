#include "allocator/snapshot/samples.h"

#include <errno.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "allocator/host/host.h"
#include "allocator/profile/tracking.h"
#include "allocator/threads/own_threads.h"
#include "allocator/threads/wait_limit.h"
#include "base/clock.h"
#include "base/fork.h"
#include "platform/loader/launch.h"
#include "schema/figures.h"
#include "schema/format.h"
#include "unwind/runtime_frames.h"

namespace heldmem {
namespace {

using schema::field::Profile;

// With so many, a total is good to a few percent.
constexpr uint64_t kFewestStacks = 1000;

uint64_t Round(double value) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative.
  return static_cast<uint64_t>(value + 0.5);
}

// About how long it takes to write so many of the extent's stacks, with their
// names. It errs high, since a snapshot that runs over may be lost.
uint64_t NanosToWrite(const HeapProfile::Extent& extent, uint64_t stacks) {
  constexpr uint64_t kFixed = 8 * kNanosPerMilli;
  constexpr uint64_t kToPassOver = 100, kPerStack = 2000, kPerName = 1500;
  constexpr uint64_t kMostNamesPerStack = 4;
  stacks = std::min<uint64_t>(stacks, extent.stacks_end);
  const uint64_t names = std::min<uint64_t>(
      code_map.frames().size() + runtime_frames.frames().size(),
      kMostNamesPerStack * stacks);
  return kFixed + kToPassOver * extent.stacks_end + kPerStack * stacks +
         kPerName * names;
}

// Calls `visit` with each stack's id, the stack and its shares. Returns 0 or an
// errno value.
template <typename Visit>
int ForEachStack(const StackFigures& figures, Visit visit) {
  const RecordId end = figures.extent.stacks_end;
  Stack buffer[128];
  for (RecordId id = 1; id < end;) {
    const std::span<Stack> batch(buffer,
                                 std::min<size_t>(std::size(buffer), end - id));
    if (MustGiveWay()) return ECANCELED;
    if (!heap_profile.CopyStacks(id, batch)) return EDEADLK;
    for (const Stack& stack : batch) {
      const StackShares* shares = figures.survey.shares.Find(id);
      if (!stack.vacant()) {
        visit(id, stack, shares == nullptr ? StackShares{} : *shares);
      }
      ++id;
    }
  }
  return 0;
}

Estimate HeldBy(RecordId id, const LiveCohorts& cohorts) {
  Estimate held;
  cohorts.ForEach(id, [&](const Cohort& cohort) { held += cohort.held; });
  return held;
}

// Those figures are counted, not sampled, so such a stack is never left out.
bool HasMoreThanBlocks(RecordId id, const StackShares& shares,
                       const Holdings& holdings) {
  return shares.mapped_count > 0 || shares.reserved_resident > 0 ||
         holdings.cohorts().Has(id);
}

StackPicker::Size SizeOf(const Stack& stack, const Estimate& held,
                         const StackShares& shares) {
  return {held.bytes, stack.allocated.bytes, stack.peak.bytes,
          stack.growth_bytes, shares.pinned};
}

// The stack's own figure leaves out the extra weight of thinned samples. Those
// that were there at the peak and are still here get it back.
Estimate PeakOf(RecordId id, const Stack& stack, const LiveCohorts& cohorts) {
  if (stack.most_thinning == 0) return stack.peak;
  Estimate survivors;
  cohorts.ForEach(id, [&](const Cohort& cohort) {
    if (cohort.age_millis > cohorts.peak_age_millis()) survivors += cohort.held;
  });
  return survivors.bytes > stack.peak.bytes ? survivors : stack.peak;
}

schema::BlockKind BlockKindOf(const Stack& stack, const StackShares& shares) {
  using schema::BlockKind;
  if (stack.feeds_pool) return BlockKind::kPoolMemory;
  if (stack.source == BlockSource::kPool) return BlockKind::kPoolBlock;
  if (stack.source != BlockSource::kPython) return BlockKind::kMallocBlock;
  return shares.is_reused == true ? BlockKind::kReusedPythonObject
                                  : BlockKind::kPythonObject;
}

// The stack stands for `weight` like it.
void WriteSample(RecordId id, const Stack& stack, const LiveCohorts& cohorts,
                 const StackShares& shares, double weight,
                 const ScanFindings* scanned, ProtoWriter& proto) {
  using schema::field::Sample;
  Estimate held, allocated, peak;
  if (!stack.feeds_pool) {
    held = HeldBy(id, cohorts).Weighted(weight);
    allocated = stack.allocated.Weighted(weight);
    peak = PeakOf(id, stack, cohorts).Weighted(weight);
  }
  const Estimate growth =
      Estimate{.bytes = stack.growth_bytes, .variance = stack.growth_variance}
          .Weighted(weight);
  const Estimate pinned =
      Estimate{.bytes = shares.pinned, .variance = shares.pinned_variance}
          .Weighted(weight);
  Estimate lost = scanned == nullptr ? Estimate() : scanned->lost[id];
  // Some were born in the very tick in which the others were counted.
  if (!stack.feeds_pool && lost.bytes > held.bytes) lost = held;
  proto.Nested(Sample::kLocationId, [&] {
    for (const FrameId frame : stack.view()) proto.Varint(frame);
  });
  proto.Nested(Sample::kValue, [&] {
    for (const double value : {allocated.objects, allocated.bytes, held.objects,
                               held.bytes, growth.bytes, pinned.bytes}) {
      proto.Varint(Round(value));
    }
    proto.Varint(shares.mapped_resident);
    proto.Varint(Round(peak.bytes));
    if (scanned != nullptr) proto.Varint(Round(lost.bytes));
  });
  proto.Double(Sample::kLostVariance, lost.variance);
  proto.Number(Sample::kLostObserved, lost.observed);
  proto.Number(Sample::kLostObjects, Round(lost.objects));
  proto.Double(Sample::kInuseVariance, held.variance);
  proto.Number(Sample::kInuseObserved, held.observed);
  proto.Double(Sample::kAllocVariance, allocated.variance);
  proto.Number(Sample::kAllocObserved, allocated.observed);
  proto.Double(Sample::kGrowthVariance, growth.variance);
  proto.Double(Sample::kPinnedVariance, pinned.variance);
  proto.Number(Sample::kMappedSize, shares.mapped_size);
  proto.Number(Sample::kMappedCount, shares.mapped_count);
  proto.Number(Sample::kReservedResident, shares.reserved_resident);
  proto.Number(Sample::kCopied, Round(weight * shares.copied));
  proto.Double(Sample::kPeakVariance, peak.variance);
  proto.Number(Sample::kPeakObserved, peak.observed);
  proto.Number(Sample::kPeakObjects, Round(peak.objects));
  proto.Double(Sample::kFreedByteMillis, weight * stack.freed_byte_millis);
  proto.Number(Sample::kBlockKind,
               static_cast<uint64_t>(BlockKindOf(stack, shares)));
  if (stack.most_thinning > 0) {
    proto.Number(Sample::kCoarsestInterval,
                 ThisHost().settings.sample_interval << stack.most_thinning);
  }
  if (held.objects == 0) return;

  const auto write_list = [&](uint32_t number, auto value_of) {
    proto.Nested(number, [&] {
      cohorts.ForEach(id, [&](const Cohort& c) { proto.Varint(value_of(c)); });
    });
  };
  write_list(Sample::kCohortAgeMillis,
             [](const Cohort& c) { return c.age_millis; });
  write_list(Sample::kCohortBytes,
             [&](const Cohort& c) { return Round(weight * c.held.bytes); });
  write_list(Sample::kCohortSamples, [](const Cohort& c) { return c.samples; });
  write_list(Sample::kCohortInherited,
             [](const Cohort& c) { return c.source.is_inherited ? 1U : 0U; });
}

// One for each kind that the stack has, with what `holding` says of the stack.
void WriteHoldings(const LiveCohorts& cohorts, RecordId stack, bool feeds_pool,
                   schema::Holding<schema::Borrowed> holding,
                   ProfileStream& out) {
  const auto kind_of = [&](const Cohort& cohort) {
    const ResourceKind kind = cohort.source.kind;
    if (kind == ResourceKind{}) return ResourceKind::kPoolChunk;
    return feeds_pool && kind == ResourceKind::kAnonymousMapping
               ? ResourceKind::kPoolMapping
               : kind;
  };
  uint32_t kinds = 0;
  cohorts.ForEach(stack, [&](const Cohort& cohort) {
    kinds |= 1U << static_cast<int>(kind_of(cohort));
  });
  for (; kinds != 0; kinds &= kinds - 1) {
    holding.kind = static_cast<ResourceKind>(std::countr_zero(kinds));
    out.Message(Profile::kHoldings, [&](ProtoWriter& proto) {
      proto.Fields(holding);
      cohorts.ForEach(stack, [&](const Cohort& cohort) {
        if (kind_of(cohort) != holding.kind) return;
        // A chunk counts as one sample, however many it stands for.
        const uint64_t count = holding.kind == ResourceKind::kPoolChunk
                                   ? cohort.samples
                                   : Round(cohort.held.objects);
        proto.Figure(schema::field::Holding::kCohorts,
                     schema::ResourceCohort<schema::Borrowed>{
                         cohort.age_millis, Round(cohort.held.bytes),
                         static_cast<uint32_t>(count)});
      });
    });
  }
}

// `positions` is by stack: its place among the samples plus one, or 0.
void WriteRetainers(const ScanFindings& scanned,
                    std::span<const uint32_t> positions, ProfileStream& out) {
  using schema::Borrowed;
  const auto sample_of = [&](RecordId stack) -> std::optional<uint32_t> {
    if (stack >= positions.size() || positions[stack] == 0) return std::nullopt;
    return positions[stack] - 1;
  };
  for (const ScanFindings::Retainer& found :
       std::span(scanned.retainers, scanned.retainer_count)) {
    const std::optional<uint32_t> sample = sample_of(found.stack);
    if (!sample) continue;
    schema::Link<Borrowed> links[ScanFindings::kMostLinks];
    for (uint32_t i = 0; i < found.link_count; ++i) {
      links[i] = {sample_of(found.links[i].stack), found.links[i].vtable};
    }
    out.Figure(Profile::kRetainers,
               schema::Retainer<Borrowed>{*sample,
                                          found.root,
                                          found.root_name,
                                          found.root_file,
                                          sample_of(found.root_stack),
                                          {links, found.link_count},
                                          found.vtable,
                                          Round(found.held.bytes),
                                          Round(found.held.objects)});
  }
}

// What malloc has in use beyond the `sampled` blocks. It errs as much as they
// do.
void WriteOlderMemory(const Ledger& ledger, const Estimate& sampled,
                      bool has_lost, uint64_t uptime_millis,
                      ProtoWriter& proto) {
  using schema::field::Sample;
  constexpr double kHeaderBytes = 16;
  const uint64_t bytes =
      Round(std::max(0.0, static_cast<double>(ledger.malloc_in_use) -
                              sampled.bytes - kHeaderBytes * sampled.objects));
  proto.Nested(Sample::kLocationId, [&] { proto.Varint(kOlderMemoryFrame); });
  proto.Nested(Sample::kValue, [&] {
    for (const uint64_t times : {0, 1, 0, 1, 0, 0, 0, 1}) {
      proto.Varint(times * bytes);
    }
    if (has_lost) proto.Varint(0);
  });
  for (const uint32_t field : {Sample::kInuseVariance, Sample::kAllocVariance,
                               Sample::kPeakVariance}) {
    proto.Double(field, bytes == 0 ? 0 : sampled.variance);
  }
  proto.Number(Sample::kBlockKind,
               static_cast<uint64_t>(schema::BlockKind::kOlderMemory));
  for (const auto& [field, value] :
       {std::pair<uint32_t, uint64_t>{Sample::kCohortAgeMillis,
                                      2 * uptime_millis + 1},
        {Sample::kCohortBytes, bytes},
        {Sample::kCohortSamples, 1},
        {Sample::kCohortInherited, 0}}) {
    proto.Nested(field, [&] { proto.Varint(value); });
  }
}

}  // namespace

uint64_t LeastNanosToWrite(const HeapProfile::Extent& extent) {
  return NanosToWrite(extent, kFewestStacks);
}

std::optional<StackPicker> PickerFor(const StackFigures& figures) {
  const HeapProfile::Extent& extent = figures.extent;
  const uint64_t left = NanosLeftToWait().value_or(UINT64_MAX);
  uint64_t most = extent.stacks_end;
  while (most > kFewestStacks && NanosToWrite(extent, most) > left) {
    most -= most / 4;
  }
  StackPicker picker;
  const auto add = [&](RecordId id, const Stack& stack,
                       const StackShares& shares) {
    picker.Add(SizeOf(stack, HeldBy(id, figures.cohorts), shares));
  };
  if (most == extent.stacks_end || ForEachStack(figures, add) != 0) {
    return std::nullopt;
  }
  picker.Limit(most);
  return picker;
}

void WriteSamples(const StackFigures& figures,
                  const std::optional<StackPicker>& picker,
                  const ScanFindings* scanned, UsedFrames& used,
                  ProfileStream& out) {
  const HeapProfile::Extent& extent = figures.extent;
  const LiveCohorts& cohorts = figures.cohorts;
  const Survey& survey = figures.survey;
  MappedArray<uint32_t> positions;
  if (scanned != nullptr && !positions.Reset(extent.stacks_end)) {
    return out.Fail(ENOMEM);
  }
  const Holdings& holdings = survey.holdings;
  const auto write_holdings = [&](RecordId id, const Stack& stack,
                                  std::optional<uint32_t> sample) {
    WriteHoldings(holdings.cohorts(), id, stack.feeds_pool,
                  {.sample = sample,
                   .ended_millis = Round(stack.ended_millis),
                   .example = holdings.ExampleOf(id),
                   .thread_names = holdings.ThreadNamesOf(id)},
                  out);
    if (stack.feeds_pool && stack.allocated.objects > 0) {
      const double lives =
          stack.freed_byte_millis /
          std::max(
              stack.allocated.bytes / stack.allocated.objects,
              static_cast<double>(ThisHost().settings.sample_interval + 1));
      WriteHoldings(cohorts, id, true,
                    {.sample = sample, .ended_millis = Round(lives)}, out);
    }
  };
  write_holdings(kNoRecord, {}, std::nullopt);
  uint32_t written = 0;
  Estimate sampled;  // Of malloc's own blocks.
  const auto write = [&](RecordId id, const Stack& stack,
                         const StackShares& shares) {
    const bool has_more = HasMoreThanBlocks(id, shares, holdings);
    // A stack whose mappings are all gone has nothing to show.
    if (out.failed() || (stack.allocated.objects <= 0 && !has_more)) return;
    const Estimate held = HeldBy(id, cohorts);
    const double weight =
        !picker || has_more || stack.feeds_pool
            ? 1
            : picker->WeightOf(SizeOf(stack, held, shares), stack.hash());
    if (weight == 0) return;
    for (const FrameId frame : stack.view()) used.Add(frame);
    out.Message(Profile::kSample, [&](ProtoWriter& proto) {
      WriteSample(id, stack, cohorts, shares, weight, scanned, proto);
    });
    write_holdings(id, stack, written++);
    if (scanned != nullptr) positions[id] = written;
    if (stack.source == BlockSource::kBackend) sampled += held.Weighted(weight);
  };
  if (const int error = ForEachStack(figures, write)) return out.Fail(error);
  if (ThisLaunch().is_attached && survey.ledger) {
    used.Add(kOlderMemoryFrame);
    const uint64_t uptime =
        (MonotonicNanos() - ThisProcessStart().monotonic_nanos) /
        kNanosPerMilli;
    out.Message(Profile::kSample, [&](ProtoWriter& proto) {
      WriteOlderMemory(*survey.ledger, sampled, scanned != nullptr, uptime,
                       proto);
    });
  }
  if (scanned != nullptr) WriteRetainers(*scanned, positions.span(), out);
}

}  // namespace heldmem
