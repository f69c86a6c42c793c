// In the copy: the data of the executable and its libraries.

#ifndef HELDMEM_ALLOCATOR_SCAN_LOADED_DATA_H_
#define HELDMEM_ALLOCATOR_SCAN_LOADED_DATA_H_

#include <link.h>

#include <cstdint>
#include <optional>

#include "platform/address_range.h"
#include "platform/cpu.h"
#include "platform/libc.h"
#include "platform/loader/elf_image.h"
#include "platform/page.h"

namespace heldmem {

// The executable comes first. A thread may have stopped amid a change of the
// list.
template <typename Visit>
void ForEachLoaded(Visit visit) {
  constexpr int kMostObjects = 1 << 16;
  const link_map* object = MainObject();
  link_map copy;
  for (int i = 0; i < kMostObjects && ProbeAndRead(object, &copy);
       ++i, object = copy.l_next) {
    if (const std::optional<ElfLayout> layout = ReadLoadedLayout(copy)) {
      visit(*object, *layout);
    }
  }
}

// For an object that came with the program. Each thread has its thread-locals
// at the same distance from its thread pointer.
class StaticThreadLocals {
 public:
  explicit StaticThreadLocals(const link_map& object) {
    const uint64_t size =
        ReadLoadedLayout(object).value_or(ElfLayout()).thread_local_size;
    const uintptr_t start = size == 0 ? 0 : ThisLibc().thread_locals_of(object);
    if (start == 0) return;
    offset_ = start - ThreadPointer();
    size_ = size;
  }

  AddressRange Of(uintptr_t thread_pointer) const {
    return {thread_pointer + offset_, thread_pointer + offset_ + size_};
  }

 private:
  uintptr_t offset_ = 0, size_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SCAN_LOADED_DATA_H_
