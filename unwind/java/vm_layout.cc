#include "unwind/java/vm_layout.h"

#include "platform/loader/loaded_object.h"
#include "unwind/java/code_blob.h"
#include "unwind/java/vm_tables.h"

namespace heldmem {
namespace {

AddressRange ReadInterpreter(VmTables& vm) {
  const uintptr_t queue = vm.Pointer("AbstractInterpreter", "_code");
  const uint64_t buffer = vm.Field("StubQueue", "_stub_buffer");
  const uint64_t size = vm.Field("StubQueue", "_buffer_limit");
  if (!vm.found_all()) return {};
  const uintptr_t start = At<uintptr_t>(queue + buffer);
  return {start, start + At<uint32_t>(queue + size)};
}

VmLayout::Frames ReadFrames(VmTables& vm) {
  return {.thread_anchor = vm.Field("JavaThread", "_anchor"),
          .call_anchor = vm.Field("JavaCallWrapper", "_anchor"),
          .anchor_sp = vm.Field("JavaFrameAnchor", "_last_Java_sp"),
          .anchor_pc = vm.Field("JavaFrameAnchor", "_last_Java_pc"),
          .anchor_fp = vm.Field("JavaFrameAnchor", "_last_Java_fp"),
          .call_stub_return_address =
              vm.Pointer("StubRoutines", "_call_stub_return_address"),
          .interpreter = ReadInterpreter(vm)};
}

// The list never changes once the JVM has started. JDK 8 has a single heap.
std::span<const uintptr_t> ReadCodeHeaps(VmTables& vm) {
  if (const std::optional<uint64_t> only = vm.Find("CodeCache", "_heap")) {
    return {&At<uintptr_t>(*only), 1};
  }
  const uintptr_t list = vm.Pointer("CodeCache", "_heaps");
  const uint64_t items = vm.Field("GrowableArray<int>", "_data");
  const uint64_t size = vm.FirstOf({vm.Find("GrowableArrayBase", "_len"),
                                    vm.Find("GenericGrowableArray", "_len")});
  if (!vm.found_all()) return {};
  return {At<const uintptr_t*>(list + items), At<uint32_t>(list + size)};
}

void ReadPartsOfCompiledMethods(VmTables& vm, VmLayout::Code& code) {
  using Part = VmLayout::Part;
  const auto pointer_or_distance = [&](std::optional<uint64_t> pointer,
                                       const char* type, const char* distance) {
    return pointer ? Part{pointer, {}, {}}
                   : Part{{}, vm.Field(type, distance), {}};
  };
  code.instructions = pointer_or_distance(vm.Find("CodeBlob", "_code_begin"),
                                          "CodeBlob", "_code_offset");
  code.scopes =
      pointer_or_distance(vm.Find("CompiledMethod", "_scopes_data_begin"),
                          "nmethod", "_scopes_data_offset");
  // From JDK 23 the tables lie apart from the code, and in another order.
  const std::optional<uint64_t> apart = vm.Find("nmethod", "_immutable_data");
  code.points = {apart, vm.Field("nmethod", "_scopes_pcs_offset"), {}};
  if (!apart) {
    code.points_end = {{}, vm.Field("nmethod", "_dependencies_offset"), {}};
    code.metadata = {{}, vm.Field("nmethod", "_metadata_offset"), {}};
    return;
  }
  code.scopes.pointer = apart;
  code.points_end = code.scopes;
  // From JDK 25, so does the list of methods.
  const std::optional<uint64_t> data = vm.Find("CodeBlob", "_mutable_data");
  code.metadata = data
                      ? Part{data, vm.Field("CodeBlob", "_relocation_size"), {}}
                      : Part{{},
                             vm.Field("CodeBlob", "_data_offset"),
                             vm.Field("nmethod", "_metadata_offset")};
}

VmLayout::Code ReadCode(VmTables& vm) {
  VmLayout::Code code = {};
  code.heaps = ReadCodeHeaps(vm);
  code.heap_memory = vm.Field("CodeHeap", "_memory");
  code.heap_segment_map = vm.Field("CodeHeap", "_segmap");
  code.heap_segment_bits = vm.Field("CodeHeap", "_log2_segment_size");
  code.space_low = vm.Field("VirtualSpace", "_low");
  code.space_high = vm.Field("VirtualSpace", "_high");
  code.block_header_size = vm.SizeOf("HeapBlock");
  code.blob_name = vm.Field("CodeBlob", "_name");
  code.blob_frame_words = vm.Field("CodeBlob", "_frame_size");
  code.blob_header_size = vm.Field("CodeBlob", "_header_size");
  code.method = vm.FirstOf(
      {vm.Find("nmethod", "_method"), vm.Find("CompiledMethod", "_method")});
  code.original_pc = vm.Field("nmethod", "_orig_pc_offset");
  ReadPartsOfCompiledMethods(vm, code);
  return code;
}

VmLayout::Methods ReadMethods(VmTables& vm) {
  const std::optional<uint64_t> file_in_pool =
      vm.Find("ConstantPool", "_source_file_name_index");
  // JDK 12 to 14 keep it in the upper half of this word.
  std::optional<uint64_t> packed_size =
      vm.Find("Symbol", "_length_and_refcount");
  if (packed_size) *packed_size += sizeof(uint16_t);
  return {
      .constants = vm.Field("Method", "_constMethod"),
      .bytecode = vm.SizeOf("ConstMethod"),
      .bytecode_size = vm.Field("ConstMethod", "_code_size"),
      .name_index = vm.Field("ConstMethod", "_name_index"),
      .flags = vm.FirstOf({vm.Find("ConstMethod", "_flags._flags"),
                           vm.Find("ConstMethod", "_flags")}),
      .has_lines_mask = static_cast<uint64_t>(
          vm.Constant({"ConstMethodFlags::_misc_has_linenumber_table",
                       "ConstMethod::_has_linenumber_table"})),
      .pool = vm.Field("ConstMethod", "_constants"),
      .pool_entries = vm.SizeOf("ConstantPool"),
      .pool_class = vm.Field("ConstantPool", "_pool_holder"),
      .class_name = vm.Field("Klass", "_name"),
      .class_pool = vm.Field("InstanceKlass", "_constants"),
      .file_index = vm.FirstOf(
          {file_in_pool, vm.Find("InstanceKlass", "_source_file_name_index")}),
      .file_index_is_in_pool = file_in_pool.has_value(),
      .symbol_size = vm.FirstOf({vm.Find("Symbol", "_length"), packed_size}),
      .symbol_text = vm.Field("Symbol", "_body")};
}

}  // namespace

std::optional<VmLayout> ReadVmLayout(const link_map& libjvm, jint jni_version) {
  const LoadedObject object(libjvm);
  VmTables vm(object);
  const VmLayout layout = {
      .frames = ReadFrames(vm),
      .code = ReadCode(vm),
      .methods = ReadMethods(vm),
      .zero_digit = static_cast<uint8_t>(jni_version >= JNI_VERSION_20)};
  if (vm.SizeOf("PcDesc") != sizeof(DebugPoint) || !vm.found_all()) {
    return std::nullopt;
  }
  return layout;
}

}  // namespace heldmem
