#include "allocator/snapshot/memory_fields.h"

#include "allocator/backend/backend.h"
#include "allocator/host.h"
#include "allocator/memory/cgroup.h"
#include "allocator/snapshot/fields.h"
#include "base/file.h"

namespace heldmem {
namespace {

void WriteList(uint32_t number, std::string_view zero_terminated,
               ProtoWriter& proto) {
  while (!zero_terminated.empty()) {
    proto.Bytes(number, TakeField(zero_terminated, {"\0", 1}));
  }
}

void WriteAllocator(const Survey& survey, ProtoWriter& proto) {
  using field::Allocator;
  const BackendIdentity& identity = ThisBackend();
  proto.Bytes(Allocator::kName, identity.name);
  proto.Bytes(
      Allocator::kVersion,
      (identity.version.empty() ? survey.statistics.version : identity.version)
          .view());
  WriteList(Allocator::kSettings, ThisHost().allocator_settings.view(), proto);
  if (identity.shadowed_by != nullptr) {
    const std::string_view file = BaseName(identity.shadowed_by->l_name);
    proto.Bytes(Allocator::kShadowedBy,
                file.empty() ? ThisHost().program : file);
  }
  WriteList(Allocator::kInForce, survey.statistics.in_force.view(), proto);
  proto.Optional(Allocator::kStallNanos, survey.stall_nanos);
  if (survey.ledger) {
    proto.Number(Allocator::kDirectBytes, survey.ledger->direct_bytes);
  }
}

void WriteArena(const ArenaFigures& arena, ProtoWriter& proto) {
  using field::Arena;
  proto.Number(Arena::kId, arena.id);
  proto.Number(Arena::kInUse, arena.in_use);
  proto.Number(Arena::kFree, arena.free);
  proto.Optional(Arena::kResident, arena.resident);
  proto.Optional(Arena::kFreeResident, arena.free_resident);
  proto.Optional(Arena::kThreads, arena.threads);
  std::span<const uint64_t> sizes = arena.free_by_size;
  while (!sizes.empty() && sizes.back() == 0) {
    sizes = sizes.first(sizes.size() - 1);
  }
  proto.Nested(Arena::kFreeBySize, [&] {
    for (const uint64_t bytes : sizes) proto.Varint(bytes);
  });
}

void WriteLedger(const Ledger& ledger, ProtoWriter& proto) {
  using Field = field::Ledger;
  proto.Number(Field::kTotal, ledger.total);
  proto.Number(Field::kMallocInUse, ledger.malloc_in_use);
  proto.Number(Field::kMallocFree, ledger.malloc_free);
  proto.Number(Field::kMappings, ledger.mappings);
  proto.Number(Field::kStacks, ledger.stacks);
  proto.Number(Field::kFiles, ledger.files);
  proto.Number(Field::kProfiler, ledger.profiler);
  proto.Number(Field::kUnexplained, ledger.unexplained);
  proto.Number(Field::kMallocSplitIsEstimate, ledger.malloc_split_is_estimate);
  proto.Optional(Field::kReclaimable, ledger.reclaimable);
  proto.Number(Field::kMappingsWithoutStack, ledger.mappings_without_stack);
  proto.Number(Field::kStackCount, ledger.stack_count);
  proto.Number(Field::kHugePages, ledger.huge_pages);
  proto.Bytes(Field::kHugePageMode, ledger.huge_page_mode.view());
  proto.Number(Field::kSwapped, ledger.swapped);
  proto.Number(Field::kResidencyIsEstimate, ledger.residency_is_estimate);
}

void WriteCgroup(const CgroupFigures& cgroup, ProtoWriter& proto) {
  using field::Cgroup;
  proto.Number(Cgroup::kVersion, cgroup.version);
  proto.Optional(Cgroup::kLimit, cgroup.limit);
  proto.Number(Cgroup::kUsage, cgroup.usage);
  proto.Number(Cgroup::kAnonymous, cgroup.anonymous);
  proto.Number(Cgroup::kPageCache, cgroup.page_cache);
  proto.Number(Cgroup::kTmpfs, cgroup.tmpfs);
  proto.Optional(Cgroup::kKernel, cgroup.kernel);
}

}  // namespace

void WriteMemoryFields(const Survey& survey, ProfileStream& out) {
  using field::Profile;
  out.Message(Profile::kAllocator,
              [&](ProtoWriter& proto) { WriteAllocator(survey, proto); });
  // Readers merge repeats of a message, so any number of arenas fits the
  // buffer.
  for (uint32_t i = 0;
       survey.statistics.has_arenas && i < survey.statistics.arenas.size();
       ++i) {
    out.Message(Profile::kAllocator, [&](ProtoWriter& proto) {
      proto.Nested(field::Allocator::kArenas,
                   [&] { WriteArena(survey.statistics.arenas[i], proto); });
    });
  }
  if (survey.ledger) {
    out.Message(Profile::kLedger, [&](ProtoWriter& proto) {
      WriteLedger(*survey.ledger, proto);
    });
  }
  if (const std::optional<CgroupFigures> cgroup =
          CgroupReader().Read(ProcPath("").view())) {
    out.Message(Profile::kCgroup,
                [&](ProtoWriter& proto) { WriteCgroup(*cgroup, proto); });
  }
}

}  // namespace heldmem
