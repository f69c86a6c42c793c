#include "unwind/java/vm_layout.h"

#include <string_view>
#include <utility>

#include "platform/loader/loaded_object.h"

namespace heldmem {
namespace {

class FieldTable {
 public:
  explicit FieldTable(const link_map& libjvm) {
    const LoadedObject object(libjvm);
    const auto is = [&](std::string_view name, uint64_t expected) {
      const auto* value = static_cast<uint64_t*>(object.FindAddress(name));
      return value != nullptr && *value == expected;
    };
    const void* entries = object.FindAddress("gHotSpotVMStructs");
    if (entries != nullptr &&
        is("gHotSpotVMStructEntryArrayStride", sizeof(Entry)) &&
        is("gHotSpotVMStructEntryOffsetOffset", offsetof(Entry, offset))) {
      entries_ = *static_cast<const Entry* const*>(entries);
    }
  }

  // The field's offset, or its address if it is static.
  uint64_t operator()(std::string_view type, std::string_view field) {
    for (const Entry* entry = entries_;
         entry != nullptr && entry->type != nullptr; ++entry) {
      if (entry->type == type && entry->field == field) {
        return entry->is_static != 0 ? entry->address : entry->offset;
      }
    }
    missed_ = true;
    return 0;
  }

  // Whether every field was there, since the last call.
  bool FoundAll() { return !std::exchange(missed_, false); }

 private:
  struct Entry {
    const char* type;
    const char* field;
    const char* field_type;
    int32_t is_static;
    uint64_t offset;
    uint64_t address;
  };

  const Entry* entries_ = nullptr;
  bool missed_ = false;
};

}  // namespace

std::optional<VmLayout> ReadVmLayout(const link_map& libjvm) {
  FieldTable field(libjvm);
  VmLayout layout = {
      .heaps = field("CodeCache", "_heaps"),
      .array_size = field("GrowableArrayBase", "_len"),
      .array_items = field("GrowableArray<int>", "_data"),
      .heap_memory = field("CodeHeap", "_memory"),
      .heap_segment_map = field("CodeHeap", "_segmap"),
      .heap_segment_bits = field("CodeHeap", "_log2_segment_size"),
      .space_low = field("VirtualSpace", "_low"),
      .space_high = field("VirtualSpace", "_high"),
      .block_used = field("HeapBlock::Header", "_used"),
      .blob_name = field("CodeBlob", "_name"),
      .points_offset = field("nmethod", "_scopes_pcs_offset"),
      .method_constants = field("Method", "_constMethod"),
      .constants_pool = field("ConstMethod", "_constants"),
      .constants_number = field("ConstMethod", "_method_idnum"),
      .pool_class = field("ConstantPool", "_pool_holder"),
      .class_method_ids = field("InstanceKlass", "_methods_jmethod_ids"),
      .apart = {},
      .behind = {}};
  if (!field.FoundAll()) return std::nullopt;

  const VmLayout::Apart apart = {
      .code_offset = field("CodeBlob", "_code_offset"),
      .immutable_data = field("nmethod", "_immutable_data"),
      .scopes_offset = field("nmethod", "_scopes_data_offset"),
      .mutable_data = field("CodeBlob", "_mutable_data"),
      .relocation_size = field("CodeBlob", "_relocation_size")};
  if (field.FoundAll()) layout.apart = apart;
  const VmLayout::Behind behind = {
      .code = field("CodeBlob", "_code_begin"),
      .scopes = field("CompiledMethod", "_scopes_data_begin"),
      .metadata_offset = field("nmethod", "_metadata_offset"),
      .dependencies_offset = field("nmethod", "_dependencies_offset")};
  if (field.FoundAll()) layout.behind = behind;
  if (!layout.apart && !layout.behind) return std::nullopt;
  return layout;
}

}  // namespace heldmem
