// Reads a method's name, file and lines out of HotSpot's own record of it. Its
// class cannot be unloaded while it is on the calling thread's stack.
//
// JVMTI would need an id for the method, which the JVM never frees. Nothing is
// remembered by address either, since the next class may be given the same one.

#ifndef UNWIND_JAVA_JAVA_METHOD_H_
#define UNWIND_JAVA_JAVA_METHOD_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "platform/address_range.h"
#include "unwind/java/vm_layout.h"
#include "unwind/java/vm_reader.h"
#include "unwind/step.h"

namespace heldmem {

class JavaMethod {
 public:
  JavaMethod(const VmReader& vm, uintptr_t method)
      : vm_(vm),
        at_(vm.layout().methods),
        constants_(vm.Read(method + at_.constants)) {}

  // Empty if it is native.
  AddressRange Bytecode() const;

  // A negative index gives no line. Nothing if this is no method after all.
  std::optional<FrameId> FrameAt(int32_t bytecode_index) const;

 private:
  std::string_view SymbolAt(uintptr_t pointer) const;
  std::string_view PoolSymbol(uintptr_t pool, uintptr_t index_at) const;
  std::string_view FileOf(uintptr_t type) const;
  uint32_t LineAt(int32_t bytecode_index) const;

  const VmReader& vm_;
  const VmLayout::Methods& at_;
  uintptr_t constants_;
};

}  // namespace heldmem

#endif  // UNWIND_JAVA_JAVA_METHOD_H_
