// A piece of HotSpot's generated code, and what its compiler recorded about it.
// It stays where it is while it has a frame on the calling thread's stack.

#ifndef UNWIND_JAVA_CODE_BLOB_H_
#define UNWIND_JAVA_CODE_BLOB_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "unwind/java/vm_layout.h"
#include "unwind/java/vm_reader.h"

namespace heldmem {

// HotSpot's PcDesc. They are sorted by offset.
struct DebugPoint {
  int32_t code_offset;
  uint32_t scope;  // 0 for none.
  int32_t unused[2];
};

// One of the methods that are inlined at a point.
struct Scope {
  uintptr_t method;
  int32_t bytecode_index;  // Negative at its entry.
  uint32_t caller;         // 0 for none.
};

class CodeBlob {
 public:
  static std::optional<CodeBlob> Holding(const VmReader& vm, uintptr_t pc);

  bool NameStartsWith(std::string_view prefix) const;
  bool NameContains(std::string_view part) const;

  // 0 if it has no frame of a fixed size.
  uint64_t FrameBytes() const;

  // For the stub of an FFM upcall: how far above its sp it saved the anchor.
  uint32_t UpcallAnchorOffset() const;

  // The rest are for a method's code.
  uintptr_t Method() const;

  // The innermost scope of the call that returns to `pc`, in a frame at `sp`; 0
  // if no such call is recorded.
  uint32_t ScopeOfCall(uintptr_t pc, uintptr_t sp, bool may_be_patched) const;
  Scope ReadScope(uint32_t scope) const;

 private:
  CodeBlob(const VmReader& vm, uintptr_t header)
      : vm_(vm), at_(vm.layout().code), header_(header) {}

  uintptr_t AddressOf(const VmLayout::Part& part) const;
  uint32_t ScopeAt(uintptr_t pc) const;

  const VmReader& vm_;
  const VmLayout::Code& at_;
  uintptr_t header_;
};

}  // namespace heldmem

#endif  // UNWIND_JAVA_CODE_BLOB_H_
