#include "allocator/snapshot/encoder.h"

#include <errno.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "allocator/host/host.h"
#include "allocator/memory/live_cohorts.h"
#include "allocator/memory/residency.h"
#include "allocator/profile/tracking.h"
#include "allocator/snapshot/figures.h"
#include "allocator/snapshot/locations.h"
#include "allocator/snapshot/process_timeline.h"
#include "allocator/snapshot/samples.h"
#include "allocator/threads/own_threads.h"
#include "allocator/threads/wait_limit.h"
#include "base/clock.h"
#include "base/fork.h"
#include "schema/figures.h"
#include "schema/format.h"

namespace heldmem {
namespace {

using schema::field::Profile;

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

Effort EffortFor(schema::Reason reason) {
  if (reason == schema::Reason::kLimit) return Effort::kHurried;
  return reason == schema::Reason::kPeriodic ? Effort::kRationed
                                             : Effort::kFull;
}

int EncodeExtent(const SnapshotLabel& label, const HeapProfile::Extent& extent,
                 ByteSink& sink, bool* was_cut) {
  ReserveWait(LeastNanosToWrite(extent));
  // Measured first, before the snapshot's own memory counts.
  const size_t table_bytes = MappedBytes();
  const uint64_t resident = ResidentBytesNow();
  const uint32_t stops = StopCount();
  // No whole snapshot can follow one that a thread of the program's writes.
  const bool has_one_try = NanosLeftToWait() && !OnBareThread();
  NoteTimelinePoint(
      label.reason == schema::Reason::kLimit || has_one_try ? 5 : 500,
      /*rationed=*/false);
  Scan scan;
  LiveCohorts cohorts;
  const uint64_t moment = BirthMillis();
  if (const int error = cohorts.Collect(heap_profile, extent, CoarseMillis())) {
    return MustGiveWay() ? ECANCELED : error;
  }
  // Threads or zombies may well be why no thread can be started.
  std::optional<Survey> spare(std::in_place);
  if (has_one_try) spare->TakeHoldings(extent);
  if (StopCount() != stops) spare.emplace();
  Survey taken;
  taken.Take(extent, label.call_allocator, EffortFor(label.reason));
  const bool is_surveyed = StopCount() == stops;
  if (!is_surveyed && IsStandingAside()) return ECANCELED;
  const Survey& survey = is_surveyed ? taken : *spare;
  UsedFrames used;
  if (!used.Reset()) return ENOMEM;
  const StackFigures figures = {extent, cohorts, survey};
  const std::optional<StackPicker> picker = PickerFor(figures);
  *was_cut = picker || !is_surveyed;

  ProfileStream out(
      sink, {.resident_bytes = resident, .held_bytes = extent.footprint});
  WriteHeader(label, out);
  WriteProcess(label, resident, cohorts.peak_age_millis(), survey, out);
  WriteTimeline(out);
  WriteMemory(survey, out);
  WriteSampling(extent, table_bytes, picker, *was_cut, out);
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
  WriteSamples(figures, picker, scan.findings(), used, out);
  used.Write(label.start_wall_nanos, out);
  out.Number(Profile::kComplete, 1);
  return out.Finish();
}

}  // namespace

Encoded EncodeSnapshot(const SnapshotLabel& label, ByteSink& sink) {
  Encoded result;
  if (const auto extent = heap_profile.BeginRead(MustGiveWay)) {
    result.error = EncodeExtent(label, *extent, sink, &result.was_cut);
    heap_profile.EndRead();
  } else {
    result.error = MustGiveWay() ? ECANCELED : EDEADLK;
  }
  if (result.error == ECANCELED && IsOutOfTime()) result.error = ETIME;
  return result;
}

}  // namespace heldmem
