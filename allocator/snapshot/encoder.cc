#include "allocator/snapshot/encoder.h"

#include <errno.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "allocator/host/host.h"
#include "allocator/memory/live_cohorts.h"
#include "allocator/memory/residency.h"
#include "allocator/profile/tracking.h"
#include "allocator/snapshot/figures.h"
#include "allocator/snapshot/locations.h"
#include "allocator/snapshot/process_timeline.h"
#include "allocator/threads/own_threads.h"
#include "base/clock.h"
#include "base/fork.h"
#include "platform/loader/launch.h"
#include "schema/figures.h"
#include "schema/format.h"

namespace heldmem {
namespace {

using schema::field::Profile;

uint64_t Round(double value) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative.
  return static_cast<uint64_t>(value + 0.5);
}

void WriteValueType(uint32_t number, uint64_t type, uint64_t unit,
                    ProfileStream& out) {
  out.Message(number, [&](ProtoWriter& proto) {
    proto.Number(schema::field::ValueType::kType, type);
    proto.Number(schema::field::ValueType::kUnit, unit);
  });
}

void WriteHeader(const SnapshotLabel& label, ProfileStream& out) {
  out.Number(Profile::kFormatVersion, kFormatVersion);
  out.String("");
  const uint64_t count = out.String("count");
  const uint64_t bytes = out.String("bytes");
  WriteValueType(Profile::kSampleType, out.String("alloc_objects"), count, out);
  WriteValueType(Profile::kSampleType, out.String("alloc_space"), bytes, out);
  WriteValueType(Profile::kSampleType, out.String("inuse_objects"), count, out);
  const uint64_t inuse_space = out.String("inuse_space");
  WriteValueType(Profile::kSampleType, inuse_space, bytes, out);
  for (const char* type :
       {"growth_space", "pinned_space", "mapped_space", "peak_space"}) {
    WriteValueType(Profile::kSampleType, out.String(type), bytes, out);
  }
  out.Number(Profile::kDefaultSampleType, inuse_space);
  WriteValueType(Profile::kPeriodType, out.String("space"), bytes, out);
  out.Number(Profile::kPeriod,
             std::max<uint64_t>(ThisHost().settings.sample_interval, 1));
  out.Number(Profile::kTimeNanos, WallNanos());
  out.Number(Profile::kDurationNanos,
             MonotonicNanos() - label.start_monotonic_nanos);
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

void WriteSample(RecordId id, const Stack& stack, const LiveCohorts& cohorts,
                 const StackShares& shares, const ScanFindings* scanned,
                 ProtoWriter& proto) {
  using schema::field::Sample;
  Estimate held, allocated, peak;
  if (!stack.feeds_pool) {
    cohorts.ForEach(id, [&](const Cohort& cohort) { held += cohort.held; });
    allocated = stack.allocated;
    peak = PeakOf(id, stack, cohorts);
  }
  Estimate lost = scanned == nullptr ? Estimate() : scanned->lost[id];
  // Some were born in the very tick in which the others were counted.
  if (!stack.feeds_pool && lost.bytes > held.bytes) lost = held;
  proto.Nested(Sample::kLocationId, [&] {
    for (const FrameId frame : stack.view()) proto.Varint(frame);
  });
  proto.Nested(Sample::kValue, [&] {
    for (const double value : {allocated.objects, allocated.bytes, held.objects,
                               held.bytes, stack.growth_bytes, shares.pinned}) {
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
  proto.Double(Sample::kGrowthVariance, stack.growth_variance);
  proto.Double(Sample::kPinnedVariance, shares.pinned_variance);
  proto.Number(Sample::kMappedSize, shares.mapped_size);
  proto.Number(Sample::kMappedCount, shares.mapped_count);
  proto.Number(Sample::kReservedResident, shares.reserved_resident);
  proto.Number(Sample::kCopied, Round(shares.copied));
  proto.Double(Sample::kPeakVariance, peak.variance);
  proto.Number(Sample::kPeakObserved, peak.observed);
  proto.Number(Sample::kPeakObjects, Round(peak.objects));
  proto.Double(Sample::kFreedByteMillis, stack.freed_byte_millis);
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
             [](const Cohort& c) { return Round(c.held.bytes); });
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

// Marks in `used` the frames that the samples refer to.
void WriteSamples(const HeapProfile::Extent& extent, const LiveCohorts& cohorts,
                  const Survey& survey, const ScanFindings* scanned,
                  UsedFrames& used, ProfileStream& out) {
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
  Stack buffer[128];
  for (RecordId id = 1; id < extent.stacks_end && !out.failed();) {
    const std::span<Stack> batch(
        buffer, std::min<size_t>(std::size(buffer), extent.stacks_end - id));
    if (!heap_profile.CopyStacks(id, batch)) return out.Fail(EDEADLK);
    for (const Stack& stack : batch) {
      const StackShares* found = survey.shares.Find(id);
      const StackShares share = found == nullptr ? StackShares{} : *found;
      // A stack whose mappings are all gone has nothing to show.
      if (!stack.vacant() &&
          (stack.allocated.objects > 0 || share.mapped_count > 0 ||
           share.reserved_resident > 0 || holdings.cohorts().Has(id))) {
        for (const FrameId frame : stack.view()) used.Add(frame);
        out.Message(Profile::kSample, [&](ProtoWriter& proto) {
          WriteSample(id, stack, cohorts, share, scanned, proto);
        });
        write_holdings(id, stack, written++);
        if (scanned != nullptr) positions[id] = written;
        if (stack.source == BlockSource::kBackend) {
          cohorts.ForEach(
              id, [&](const Cohort& cohort) { sampled += cohort.held; });
        }
      }
      ++id;
    }
  }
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

Effort EffortFor(schema::Reason reason) {
  if (reason == schema::Reason::kLimit) return Effort::kHurried;
  return reason == schema::Reason::kPeriodic ? Effort::kRationed
                                             : Effort::kFull;
}

int EncodeExtent(const SnapshotLabel& label, const HeapProfile::Extent& extent,
                 ByteSink& sink) {
  // Measured first, before the snapshot's own memory counts.
  const size_t table_bytes = MappedBytes();
  const uint64_t resident = ResidentBytesNow();
  const uint32_t stops = StopCount();
  NoteTimelinePoint(label.reason == schema::Reason::kLimit ? 5 : 500,
                    /*rationed=*/false);
  Scan scan;
  LiveCohorts cohorts;
  const uint64_t moment = BirthMillis();
  if (const int error = cohorts.Collect(heap_profile, extent, CoarseMillis())) {
    return MustGiveWay() ? ECANCELED : error;
  }
  Survey taken, none;
  taken.Take(extent, label.call_allocator, EffortFor(label.reason));
  if (StopCount() != stops && IsStandingAside()) return ECANCELED;
  const Survey& survey = StopCount() == stops ? taken : none;
  UsedFrames used;
  if (!used.Reset()) return ENOMEM;

  ProfileStream out(
      sink, {.resident_bytes = resident, .held_bytes = extent.footprint});
  WriteHeader(label, out);
  WriteProcess(label, resident, cohorts.peak_age_millis(), survey, out);
  WriteTimeline(out);
  WriteMemory(survey, out);
  WriteSampling(extent, table_bytes, out);
  // Only now, since a copy changes the figures above.
  if (label.scan) {
    scan.Run(extent, moment, *label.scan);
    out.Message(Profile::kScan,
                [&](ProtoWriter& proto) { proto.Fields(scan.summary()); });
  }
  if (scan.findings() != nullptr) {
    WriteValueType(Profile::kSampleType, out.String("lost_space"),
                   out.String("bytes"), out);
  }
  WriteSamples(extent, cohorts, survey, scan.findings(), used, out);
  used.Write(label.start_wall_nanos, out);
  out.Number(Profile::kComplete, 1);
  return out.Finish();
}

}  // namespace

int EncodeSnapshot(const SnapshotLabel& label, ByteSink& sink) {
  const std::optional<HeapProfile::Extent> extent = heap_profile.BeginRead();
  if (!extent) return EDEADLK;
  const int error = EncodeExtent(label, *extent, sink);
  heap_profile.EndRead();
  return error;
}

}  // namespace heldmem
