#include "allocator/jvm/ranges.h"

#include "allocator/jvm/vm_memory.h"
#include "unwind/java/jvm.h"

namespace heldmem {

std::optional<JvmRanges> ReadJvmRanges() {
  const std::optional<CreatedJvm> jvm = ThisJvm();
  if (!jvm) return std::nullopt;
  const VmMemory vm(*jvm->libjvm);
  const Word heap = vm.Address(vm.Heap(), {"CollectedHeap"}, {"_reserved"});
  const Word start = vm.Field(heap, {"MemRegion"}, {"_start"});
  const Word words = vm.Field(heap, {"MemRegion"}, {"_word_size"});
  // JDK 8 has one code heap, and keeps no bounds beside it.
  const Word only = vm.Address(vm.Static({"CodeCache"}, {"_heap"}),
                               {"CodeHeap"}, {"_memory"});
  const auto bound = [&](const char* of_all, const char* of_only) {
    return only ? vm.Field(only, {"VirtualSpace"}, {of_only})
                : vm.Static({"CodeCache"}, {of_all});
  };
  const Word low = bound("_low_bound", "_low_boundary");
  const Word high = bound("_high_bound", "_high_boundary");
  if (!start || !words || !low || !high) return std::nullopt;
  JvmRanges ranges = {.heap = {}, .code = {*low, *high}};
  if (!vm.IsOn("UseZGC")) {
    ranges.heap = {*start, *start + *words * sizeof(void*)};
  }
  return ranges;
}

}  // namespace heldmem
