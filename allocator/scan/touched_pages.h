// Calls `visit` with each run of pages in `range` that is in memory, cut to the
// range, until it returns false. Reading the others would bring them there.
// Where the kernel cannot tell, all count.

#ifndef HELDMEM_ALLOCATOR_SCAN_TOUCHED_PAGES_H_
#define HELDMEM_ALLOCATOR_SCAN_TOUCHED_PAGES_H_

#include <algorithm>
#include <cstdint>

#include "platform/address_range.h"
#include "platform/page.h"
#include "platform/syscall.h"

namespace heldmem {

template <typename Visit>
bool ForEachTouchedRun(AddressRange range, Visit visit) {
  uint8_t flags[4096];
  const size_t page = PageSize();
  uintptr_t run = 0;  // Its start, if one is open.
  for (uintptr_t batch = PageStart(range.start); batch < range.end;
       batch += sizeof flags * page) {
    const size_t count =
        std::min(sizeof flags, (RoundUpToPage(range.end) - batch) / page);
    if (Syscall(SYS_mincore, batch, count * page, flags) != 0) {
      std::ranges::fill(flags, 1);
    }
    for (size_t i = 0; i < count; ++i) {
      const uintptr_t at = batch + i * page;
      if ((flags[i] & 1) != 0) {
        if (run == 0) run = at;
      } else if (run != 0) {
        if (!visit(range.Within({run, at}))) return false;
        run = 0;
      }
    }
  }
  return run == 0 || visit(range.Within({run, range.end}));
}

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SCAN_TOUCHED_PAGES_H_
