#include "allocator/jvm/heap_sizes.h"

#include <algorithm>

namespace heldmem {
namespace {

using Names = VmMemory::Names;
using schema::JvmCollector;

// Where new objects go to an eden, the rest is what the last collection left.
HeapSizes WithEden(Word eden, Word rest, Word committed) {
  return {Plus(eden, rest), committed, rest};
}

// Also right for the committed size under CMS.
HeapSizes OfSerial(const VmMemory& vm, Word heap) {
  const Names type = {"SerialHeap", "GenCollectedHeap"};
  const Word list = vm.Address(heap, type, {"_gens"});
  const Word young =
      list ? vm.Read(list) : vm.Field(heap, type, {"_young_gen"});
  const Word old = list ? vm.Read(Plus(list, sizeof(void*)))
                        : vm.Field(heap, type, {"_old_gen"});
  const auto committed = [&](Word generation) {
    const Word space =
        vm.Address(generation, {"Generation"}, {"_virtual_space"});
    return Minus(vm.Field(space, {"VirtualSpace"}, {"_high"}),
                 vm.Field(space, {"VirtualSpace"}, {"_low"}));
  };
  const Word both = Plus(committed(young), committed(old));
  if (vm.IsOn("UseConcMarkSweepGC")) return {.committed = both};
  const auto used = [&](Word generation, const char* name) {
    const Word space = vm.Field(generation,
                                {"DefNewGeneration", "TenuredGeneration",
                                 "OneContigSpaceCardGeneration"},
                                {name});
    return Minus(vm.Field(space, {"ContiguousSpace"}, {"_top"}),
                 vm.Field(space, {"ContiguousSpace", "Space"}, {"_bottom"}));
  };
  return WithEden(used(young, "_eden_space"),
                  Plus(used(young, "_from_space"), used(old, "_the_space")),
                  both);
}

HeapSizes OfParallel(const VmMemory& vm) {
  const Word young = vm.Static({"ParallelScavengeHeap"}, {"_young_gen"});
  const Word old = vm.Static({"ParallelScavengeHeap"}, {"_old_gen"});
  const auto committed = [&](Word generation, const char* type) {
    const Word space = vm.Field(generation, {type}, {"_virtual_space"});
    return Minus(vm.Field(space, {"PSVirtualSpace"}, {"_committed_high_addr"}),
                 vm.Field(space, {"PSVirtualSpace"}, {"_committed_low_addr"}));
  };
  const auto used = [&](Word generation, const char* name) {
    const Word space = vm.Field(generation, {"PSYoungGen", "PSOldGen"}, {name});
    return Minus(
        vm.Field(space, {"MutableSpace"}, {"_top"}),
        vm.Field(space, {"MutableSpace", "ImmutableSpace"}, {"_bottom"}));
  };
  // An eden that is split among NUMA nodes has gaps below its top.
  return WithEden(
      vm.IsOn("UseNUMA") ? Word() : used(young, "_eden_space"),
      Plus(used(young, "_from_space"), used(old, "_object_space")),
      Plus(committed(young, "PSYoungGen"), committed(old, "PSOldGen")));
}

HeapSizes OfG1(const VmMemory& vm, Word heap) {
  const Word sizes =
      vm.Field(heap, {"G1CollectedHeap"}, {"_monitoring_support", "_g1mm"});
  const auto size = [&](Names names) {
    return vm.Field(sizes, {"G1MonitoringSupport"}, names);
  };
  return WithEden(
      size({"_eden_space_used", "_eden_used"}),
      Plus(size({"_survivor_space_used", "_survivor_used"}),
           size({"_old_gen_used", "_old_used"})),
      Plus(Plus(size({"_eden_space_committed", "_eden_committed"}),
                size({"_survivor_space_committed", "_survivor_committed"})),
           size({"_old_gen_committed", "_old_committed"})));
}

// The tables leave this out. From JDK 17 it follows the capacity at that time,
// which is the first size among the CollectedHeap's pointers.
Word UsedAtLastCollection(const VmMemory& vm, Word heap) {
  constexpr uint64_t kLeastHeap = 1 << 20, kFirstOffset = 16;
  const uint64_t end = vm.Offset({"CollectedHeap"}, {"_reserved"}).value_or(0);
  const Word most = vm.Flag("MaxHeapSize");
  for (uint64_t at = kFirstOffset; at + 2 * sizeof at <= end; at += sizeof at) {
    const Word capacity = vm.Read(Plus(heap, at));
    if (capacity < kLeastHeap || capacity > most) continue;
    const Word used = vm.Read(Plus(heap, at + sizeof at));
    return used <= capacity ? used : Word();
  }
  return {};
}

HeapSizes OfZ(const VmMemory& vm, Word heap) {
  // While the JDK had both, the older ZGC's types began with X.
  const bool x = vm.Flag<uint8_t>("ZGenerational") == 0;
  const char* const type = x ? "XPageAllocator" : "ZPageAllocator";
  const Word allocator = vm.Address(
      vm.Address(heap, {x ? "XCollectedHeap" : "ZCollectedHeap"}, {"_heap"}),
      {x ? "XHeap" : "ZHeap"}, {"_page_allocator"});
  HeapSizes sizes = {.used = vm.Field(allocator, {type}, {"_used"}),
                     .committed = vm.Field(allocator, {type}, {"_capacity"}),
                     .after_collection = UsedAtLastCollection(vm, heap),
                     .is_set_late = true,
                     .is_mapped_again = x || vm.Offset({"ZGlobalsForVMStructs"},
                                                       {"_ZAddressGoodMask"})};
  if (!sizes.committed) {
    sizes.committed = vm.Field(vm.Address(allocator, {type}, {"_physical"}),
                               {"ZPhysicalMemoryManager"}, {"_capacity"});
  }
  // From JDK 25 each NUMA node has a partition, a page apart.
  constexpr uint32_t kStride = 4096, kMostNodes = 1024;
  const Word first = vm.Field(vm.Address(allocator, {type}, {"_partitions"}),
                              {"ZPerNUMAZPartition"}, {"_addr"});
  if (!first) return sizes;
  const uint32_t nodes = vm.Static<uint32_t>({"ZNUMA"}, {"_count"}).value_or(1);
  sizes.used = sizes.committed = 0;
  for (uint64_t node = 0; node < std::min(nodes, kMostNodes); ++node) {
    const Word part = *first + node * kStride;
    sizes.used = Plus(sizes.used, vm.Field(part, {"ZPartition"}, {"_used"}));
    sizes.committed =
        Plus(sizes.committed, vm.Field(part, {"ZPartition"}, {"_capacity"}));
  }
  return sizes;
}

HeapSizes OfShenandoah(const VmMemory& vm, Word heap) {
  const Names type = {"ShenandoahHeap"};
  const Word all = vm.Field(heap, type, {"_global_generation"});
  return {.used = all ? vm.Field(all, {"ShenandoahGeneration"}, {"_used"})
                      : vm.Field(heap, type, {"_used"}),
          .committed = vm.Field(heap, type, {"_committed"}),
          .after_collection = UsedAtLastCollection(vm, heap),
          .is_set_late = true,
          .is_uncounted = true};
}

}  // namespace

JvmCollector CollectorOf(const VmMemory& vm) {
  if (vm.IsOn("UseG1GC")) return JvmCollector::kG1;
  if (vm.IsOn("UseParallelGC")) return JvmCollector::kParallel;
  if (vm.IsOn("UseZGC")) return JvmCollector::kZgc;
  if (vm.IsOn("UseShenandoahGC")) return JvmCollector::kShenandoah;
  // On a small machine JDK 8 uses it without setting its flag.
  const bool by_default = vm.Offset({"GenCollectedHeap"}, {"_gens"}) &&
                          !vm.IsOn("UseConcMarkSweepGC");
  return by_default || vm.IsOn("UseSerialGC") ? JvmCollector::kSerial
                                              : JvmCollector::kOtherCollector;
}

HeapSizes ReadHeapSizes(const VmMemory& vm) {
  const Word heap = vm.Heap();
  switch (CollectorOf(vm)) {
    case JvmCollector::kSerial:
      return OfSerial(vm, heap);
    case JvmCollector::kParallel:
      return OfParallel(vm);
    case JvmCollector::kG1:
      return OfG1(vm, heap);
    case JvmCollector::kZgc:
      return OfZ(vm, heap);
    case JvmCollector::kShenandoah:
      return OfShenandoah(vm, heap);
    case JvmCollector::kOtherCollector:
      break;
  }
  return vm.IsOn("UseConcMarkSweepGC") ? OfSerial(vm, heap) : HeapSizes();
}

}  // namespace heldmem
