#include "allocator/snapshot/figures.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "allocator/backend/backend.h"
#include "allocator/host/host.h"
#include "allocator/host/sandbox.h"
#include "allocator/jvm/flags.h"
#include "allocator/memory/cgroup.h"
#include "allocator/memory/lazy_free.h"
#include "allocator/memory/status.h"
#include "allocator/memory/totals.h"
#include "allocator/profile/tracking.h"
#include "allocator/python/objects.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/fork.h"
#include "platform/libc.h"
#include "platform/loader/launch.h"
#include "platform/syscall.h"
#include "schema/figures.h"
#include "schema/format.h"
#include "unwind/java/class_origins.h"
#include "unwind/java/jvm.h"
#include "unwind/python/interpreter.h"

namespace heldmem {
namespace {

using schema::Borrowed;
using schema::field::Profile;
using AllocatorField = schema::field::Allocator;

// Readers merge repeats of a message, so a list of any length fits the buffer.
template <typename Element>
void AppendToAllocator(uint32_t list, const Element& element,
                       ProfileStream& out) {
  out.Message(Profile::kAllocator,
              [&](ProtoWriter& proto) { proto.Figure(list, element); });
}

void AppendSettings(uint32_t list, std::string_view zero_terminated,
                    ProfileStream& out) {
  while (!zero_terminated.empty()) {
    AppendToAllocator(list, TakeField(zero_terminated, {"\0", 1}), out);
  }
}

void WriteAllocator(const Survey& survey, ProfileStream& out) {
  const BackendIdentity& identity = ThisBackend();
  const AllocatorStatistics& statistics = survey.statistics;
  schema::Allocator<Borrowed> allocator = {
      .name = identity.name,
      .version =
          (identity.version.empty() ? statistics.version : identity.version)
              .view(),
      .stall_nanos = survey.stall_nanos,
      .direct_bytes = survey.ledger ? survey.ledger->direct_bytes : 0,
      .has_guest = identity.has_guest};
  if (identity.shadowed_by != nullptr) {
    const std::string_view file =
        BaseName(ThisLibc().path_of(*identity.shadowed_by));
    allocator.shadowed_by = file.empty() ? ThisHost().program : file;
  }
  out.Figure(Profile::kAllocator, allocator);
  AppendSettings(AllocatorField::kSettings,
                 ThisHost().allocator_settings.view(), out);
  AppendSettings(AllocatorField::kInForce, statistics.in_force.view(), out);
  if (const uint64_t period = ThisHost().settings.trim_every_millis) {
    AppendToAllocator(AllocatorField::kInForce,
                      Text<48>("trim_every_ms=", Decimal{period}).view(), out);
  }
  for (uint32_t i = 0; statistics.has_arenas && i < statistics.arenas.size();
       ++i) {
    AppendToAllocator(AllocatorField::kArenas, statistics.arenas[i], out);
  }
}

}  // namespace

void WriteProcess(const SnapshotLabel& label, uint64_t resident_bytes,
                  uint64_t peak_age_millis, const Survey& survey,
                  ProfileStream& out) {
  const ProcessStatus status = ReadOwnStatus();
  schema::Process<Borrowed> process = {
      .program = ThisHost().program,
      .pid = static_cast<uint32_t>(ProcessId()),
      .start_millis = label.start_wall_nanos / kNanosPerMilli,
      .sequence = label.sequence,
      .reason = NameOf(label.reason),
      .glibc_version = GlibcVersion(),
      .heldmem_version = kHeldmemVersion,
      .jvm = static_cast<schema::Jvm>(StateOfJvm()),
      .peak_age_millis = peak_age_millis,
      .limit_bytes = ThisHost().settings.limit_bytes,
      .most_mappings = MostMappings(),
      .sockets = survey.holdings.sockets(),
      .main_package = class_origins.main_package(),
      .path_jars = class_origins.path_jars(),
      .parent_pid = status.parent,
      .family_start_millis =
          ThisProcessStart().family_wall_nanos / kNanosPerMilli,
      .python = StateOfPython(),
      .python_minor = LastInterpreter().value_or(Interpreter()).build.minor};
  process.is_attached = ThisLaunch().is_attached;
  process.files_are_estimate = survey.holdings.is_estimate();
  if (resident_bytes != 0 && KernelTellsResidency()) {
    process.resident_bytes = resident_bytes;
    process.peak_resident_bytes = status.peak_resident;
  }
  out.Figure(Profile::kProcess, process);
  out.Figure(Profile::kJvmFlags, ReadJvmFlags());
}

void WriteMemory(const Survey& survey, ProfileStream& out) {
  WriteAllocator(survey, out);
  out.Figure(Profile::kLedger, survey.ledger);
  const uint64_t before = ReadOwnStatus().anonymous;
  auto cgroup = CgroupReader().Read(ProcPath("").view());
  if (!cgroup || !cgroup->has_parts) return;
  cgroup->own_anonymous = std::max(before, ReadOwnStatus().anonymous);
  ConfirmLazyFree(*cgroup);
  out.Figure(Profile::kCgroup, cgroup);
}

void WriteSampling(const HeapProfile::Extent& extent, size_t table_bytes,
                   const std::optional<StackPicker>& picker, bool was_cut,
                   ProfileStream& out) {
  const HeapProfile::Losses losses = heap_profile.losses();
  out.Figure(Profile::kSampling,
             schema::Sampling<Borrowed>{
                 .interval = std::max(ThisHost().settings.sample_interval,
                                      picker ? picker->held_interval() : 0),
                 .lost_samples = losses.samples,
                 .lost_bytes = losses.bytes,
                 .lost_frees = losses.frees,
                 .table_bytes = table_bytes,
                 .folded_stacks = extent.folded_stacks,
                 .lost_mapping_calls = losses.mapping_calls,
                 .thinned_samples = ThinnedSamples(),
                 .goes_beyond_malloc = extent.goes_beyond_malloc,
                 .was_cut_short = was_cut,
                 .lacks_small_stacks = picker.has_value()});
}

}  // namespace heldmem
