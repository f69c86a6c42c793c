// The Java heap's sizes, which each collector keeps in a way of its own.

#ifndef HELDMEM_ALLOCATOR_JVM_HEAP_SIZES_H_
#define HELDMEM_ALLOCATOR_JVM_HEAP_SIZES_H_

#include "allocator/jvm/vm_memory.h"
#include "schema/figures.h"

namespace heldmem {

schema::JvmCollector CollectorOf(const VmMemory& vm);

struct HeapSizes {
  Word used = {};
  Word committed = {};
  Word after_collection = {};
  // The collector itself sets that, once it ends: some time after its last
  // pause.
  bool is_set_late = false;
  // As ZGC's is, unless it has generations.
  bool is_mapped_again = false;
  // Shenandoah leaves the JVM's count of collections at 0.
  bool is_uncounted = false;
};

HeapSizes ReadHeapSizes(const VmMemory& vm);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_JVM_HEAP_SIZES_H_
