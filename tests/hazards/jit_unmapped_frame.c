// The frame pointer leads to a page that was readable at the previous
// allocation.
#include "hazard.h"
#include "jit.h"

static void* allocate_under(void* page) {
  for (int round = 0; round < 10; round++) {
    MUST(mprotect(page, page_size(), round % 2 ? PROT_NONE : PROT_READ) == 0);
    call_from_jit(churn, 500, (uintptr_t)page);
  }
  return NULL;
}

int main(void) {
  // Mapped first, the page lies above the thread's stack, where a caller's
  // frame would.
  void* page =
      mmap(NULL, page_size(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MUST(page != MAP_FAILED);
  join_thread(start_thread(allocate_under, page));
}
