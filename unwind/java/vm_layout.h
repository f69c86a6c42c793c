// Where HotSpot keeps its frames, code and methods, by its own tables. Every
// difference between JDKs in those is settled here.

#ifndef UNWIND_JAVA_VM_LAYOUT_H_
#define UNWIND_JAVA_VM_LAYOUT_H_

#include <jni.h>
#include <link.h>

#include <cstdint>
#include <optional>
#include <span>

#include "platform/address_range.h"

namespace heldmem {

// A number is the offset of a field, unless its name says otherwise.
struct VmLayout {
  // Finds a part of a compiled method: a base, plus up to two distances that
  // its header holds.
  struct Part {
    std::optional<uint64_t> pointer;  // The base, or else the header itself.
    std::optional<uint64_t> distance32, distance16;
  };

  struct Frames {
    uint64_t thread_anchor, call_anchor, anchor_sp, anchor_pc, anchor_fp;
    uintptr_t call_stub_return_address;
    AddressRange interpreter;
  } frames;

  struct Code {
    std::span<const uintptr_t> heaps;
    uint64_t heap_memory, heap_segment_map, heap_segment_bits;
    uint64_t space_low, space_high, block_header_size;
    uint64_t blob_name, blob_frame_words, blob_header_size;
    uint64_t method, original_pc;
    Part instructions, points, points_end, scopes, metadata;
  } code;

  struct Methods {
    uint64_t constants, bytecode, bytecode_size, name_index, flags;
    uint64_t has_lines_mask;
    uint64_t pool, pool_entries, pool_class, class_name, class_pool;
    uint64_t file_index;
    bool file_index_is_in_pool;  // Or else in the class.
    uint64_t symbol_size, symbol_text;
  } methods;

  // The byte that stands for 0 in compressed numbers.
  uint8_t zero_digit;
};

// For a JVM that has started. Nothing if its tables lack anything.
std::optional<VmLayout> ReadVmLayout(const link_map& libjvm, jint jni_version);

}  // namespace heldmem

#endif  // UNWIND_JAVA_VM_LAYOUT_H_
