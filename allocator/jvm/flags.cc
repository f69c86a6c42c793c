#include "allocator/jvm/flags.h"

#include "allocator/jvm/heap_sizes.h"
#include "allocator/jvm/vm_memory.h"
#include "unwind/java/jvm.h"

namespace heldmem {

std::optional<JvmFlags> ReadJvmFlags() {
  const std::optional<CreatedJvm> jvm = ThisJvm();
  if (!jvm) return std::nullopt;
  const VmMemory vm(*jvm->libjvm);
  // The JVM writes "no bound" as 0 or as nearly 2^64.
  const auto bound = [&](const char* flag) {
    const Word bytes = vm.Flag(flag);
    return bytes > 0 && bytes < uint64_t{1} << 56 ? bytes : Word();
  };
  const Word max_heap = bound("MaxHeapSize");
  if (!vm.Heap() || !max_heap) return std::nullopt;
  const double percent = vm.Flag<double>("MaxRAMPercentage").value_or(0);
  return JvmFlags{.collector = CollectorOf(vm),
                  .max_heap = *max_heap,
                  .initial_heap = bound("InitialHeapSize").value_or(0),
                  .max_ram_per_mille = static_cast<uint32_t>(percent * 10),
                  .max_metaspace = bound("MaxMetaspaceSize"),
                  .max_code_cache = bound("ReservedCodeCacheSize").value_or(0),
                  .max_direct = bound("MaxDirectMemorySize"),
                  .thread_stack = bound("ThreadStackSize").value_or(0) << 10};
}

}  // namespace heldmem
