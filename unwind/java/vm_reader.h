// Reads the JVM's memory as GuardedReader does, and knows its layout.

#ifndef HELDMEM_UNWIND_JAVA_VM_READER_H_
#define HELDMEM_UNWIND_JAVA_VM_READER_H_

#include <cstdint>

#include "unwind/guarded_reader.h"
#include "unwind/java/vm_layout.h"

namespace heldmem {

// For one walk.
class VmReader : public GuardedReader {
 public:
  explicit VmReader(const VmLayout& layout) : layout_(layout) {}

  const VmLayout& layout() const { return layout_; }

  // For the JVM's own bookkeeping, which is always there.
  template <typename T = uintptr_t>
  static T ReadTrusted(uintptr_t address) {
    return *reinterpret_cast<const volatile T*>(address);
  }

  // Reads a number in HotSpot's UNSIGNED5 coding, and moves past it.
  uint32_t TakeNumber(uintptr_t& position) const {
    constexpr uint8_t kFirstContinuingByte = 192;
    uint32_t number = 0;
    for (int i = 0; i < 5; ++i) {
      const auto byte = Read<uint8_t>(position++);
      number += (uint32_t{byte} - layout_.zero_digit) << (6 * i);
      if (byte < kFirstContinuingByte) break;
    }
    return number;
  }

 private:
  const VmLayout& layout_;
};

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_JAVA_VM_READER_H_
