// Reads the calling thread's stack through pointers that may be garbage. The
// thread's own stack is read directly, since it cannot go away; any other page
// is probed anew in every walk, since it can.

#ifndef HELDMEM_UNWIND_STACK_READER_H_
#define HELDMEM_UNWIND_STACK_READER_H_

#include <cstdint>

#include "platform/page.h"

namespace heldmem {

class StackReader {
 public:
  explicit StackReader(uintptr_t stack_pointer);

  [[gnu::no_sanitize("address", "thread")]] bool Read(uintptr_t address,
                                                      uintptr_t* value) {
    if (address % 8 != 0) return false;
    if (address - own_start_ >= own_size_ && !Probe(address)) [[unlikely]] {
      return false;
    }
    *value = *reinterpret_cast<const uintptr_t*>(address);
    return true;
  }

  // Likewise, but fails rather than probe.
  [[gnu::no_sanitize("address", "thread")]] bool ReadOwn(
      uintptr_t address, uintptr_t* value) const {
    if (address % 8 != 0 || address - own_start_ >= own_size_) return false;
    *value = *reinterpret_cast<const uintptr_t*>(address);
    return true;
  }

 private:
  bool Probe(uintptr_t address) {
    if (PageStart(address) == probed_page_) return true;
    if (!IsReadable(address)) return false;
    probed_page_ = PageStart(address);
    return true;
  }

  uintptr_t own_start_ = 0;
  uintptr_t own_size_ = 0;
  uintptr_t probed_page_ = 1;  // No page starts here.
};

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_STACK_READER_H_
