#include "reports/analysis/jvm_memory.h"

#include <algorithm>
#include <span>

#include "util/file.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// HotSpot reserves each area in a few known functions.
std::optional<JvmArea> AreaOfFunction(std::string_view name) {
  if (StartsWithAny(name,
                    {"Universe::reserve_heap",
                     "ReservedHeapSpace::", "HeapReserver::", "ZPhysicalMemory",
                     "XPhysicalMemory", "ZVirtualMemory", "XVirtualMemory"})) {
    return JvmArea::kJavaHeap;
  }
  if (StartsWithAny(name, {"Metaspace", "metaspace::", "VirtualSpaceNode::",
                           "VirtualSpaceList::", "AOTMetaspace"})) {
    return JvmArea::kMetaspace;
  }
  if (StartsWithAny(name, {"CodeCache::", "CodeHeap::", "codeCache_init",
                           "CodeMemoryReserver::"})) {
    return JvmArea::kCodeCache;
  }
  return std::nullopt;
}

bool IsInJvm(const Frame& frame) {
  return BaseName(frame.module) == "libjvm.so";
}

JvmArea AreaOfStack(const Profile& profile, std::span<const uint32_t> stack,
                    JvmPurpose purpose) {
  for (const uint32_t id : stack) {
    const Frame& frame = profile.frames[id];
    if (!IsInJvm(frame)) break;
    if (const auto area = AreaOfFunction(frame.name)) return *area;
  }
  return purpose == JvmPurpose::kGc ? JvmArea::kGc : JvmArea::kOther;
}

}  // namespace

JvmAreas FindJvmAreas(const Profile& profile, Jvm jvm) {
  JvmAreas areas(profile.traces.size());
  if (jvm == Jvm::kNoJvm) return areas;
  const JvmPurposes purposes = FindJvmPurposes(profile, jvm);
  for (size_t i = 0; i < areas.size(); ++i) {
    const std::vector<uint32_t>& stack = profile.traces[i].frames;
    if (stack.empty()) continue;
    const Frame& caller = profile.frames[stack.front()];
    if (jvm == Jvm::kOtherJvm) {
      if (BaseName(caller.module).starts_with("libj9")) {
        areas[i] = JvmArea::kUnnamed;
      }
    } else if (IsInJvm(caller) && caller.kind != FrameKind::kStripped) {
      areas[i] =
          AreaOfStack(profile, stack, purposes[i].value_or(JvmPurpose::kOther));
    } else if (IsInJvm(caller)) {
      areas[i] = purposes[i] == JvmPurpose::kClassLoading ? JvmArea::kMetaspace
                                                          : JvmArea::kUnnamed;
    }
  }
  return areas;
}

JvmMemory MeasureJvmMemory(const Snapshot& snapshot) {
  JvmMemory memory;
  if (snapshot.process.jvm == Jvm::kNoJvm || !snapshot.ledger) return memory;
  const Profile profile = BuildProfile(snapshot, &Stack::reserved);
  const JvmAreas areas = FindJvmAreas(profile, snapshot.process.jvm);
  for (size_t i = 0; i < areas.size(); ++i) {
    if (!areas[i]) continue;
    // The stacks of a damaged file might claim more than there is.
    const uint64_t bytes = std::min(profile.traces[i].tally.bytes,
                                    OtherMappings(*snapshot.ledger, memory));
    memory[*areas[i]] += bytes;
    memory.total += bytes;
  }
  if (memory[JvmArea::kUnnamed] == 0) return memory;

  // Without symbols the stacks tell only some of the metaspace.
  memory.by_area = {};
  const Ledger& ledger = *snapshot.ledger;
  uint64_t rest = memory.total;
  rest -= memory[JvmArea::kJavaHeap] =
      std::min(ledger.java_heap.value_or(0), rest);
  rest -= memory[JvmArea::kCodeCache] =
      std::min(ledger.code_cache.value_or(0), rest);
  memory[ledger.java_heap ? JvmArea::kUnsplit : JvmArea::kUnnamed] = rest;
  return memory;
}

uint64_t HeapInTmpfs(const Snapshot& snapshot, const TimelinePoint& point) {
  if (!snapshot.jvm_flags ||
      snapshot.jvm_flags->collector != JvmCollector::kZgc) {
    return 0;
  }
  // While the JVM starts, it is committing its first heap.
  const uint64_t first =
      point.cgroup
          ? std::min(point.cgroup->tmpfs, snapshot.jvm_flags->initial_heap)
          : 0;
  return point.jvm ? point.jvm->heap_committed.value_or(first) : first;
}

}  // namespace heldmem::reports
