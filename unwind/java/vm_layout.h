// Where HotSpot keeps what it knows about compiled code, from the table of its
// own structures that it exports for debuggers.

#ifndef HELDMEM_UNWIND_JAVA_VM_LAYOUT_H_
#define HELDMEM_UNWIND_JAVA_VM_LAYOUT_H_

#include <link.h>

#include <cstdint>
#include <optional>

namespace heldmem {

// Offsets of fields, but for `heaps`, which is an address.
struct VmLayout {
  uint64_t heaps, array_size, array_items;
  uint64_t heap_memory, heap_segment_map, heap_segment_bits;
  uint64_t space_low, space_high, block_used;
  uint64_t blob_name, points_offset;
  uint64_t method_constants, constants_pool, constants_number;
  uint64_t pool_class, class_method_ids;

  // JDK 25 keeps a compiled method's tables apart from its code.
  struct Apart {
    uint64_t code_offset, immutable_data, scopes_offset;
    uint64_t mutable_data, relocation_size;
  };
  std::optional<Apart> apart;

  // JDK 21 and 22 keep them behind it.
  struct Behind {
    uint64_t code, scopes, metadata_offset, dependencies_offset;
  };
  std::optional<Behind> behind;
};

// Nothing unless it is `apart` or `behind`.
std::optional<VmLayout> ReadVmLayout(const link_map& libjvm);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_JAVA_VM_LAYOUT_H_
