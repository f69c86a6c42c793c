// Keeps many blocks from each common form of new, and deletes as many. With
// OWN, it replaces the plain forms and leaves the others to call them.
#include <new>

#include "program.h"

#ifdef OWN
// NOLINTBEGIN(misc-new-delete-overloads)
void* operator new(size_t size) { return malloc(size); }
void operator delete(void* block) noexcept { free(block); }
// NOLINTEND(misc-new-delete-overloads)
#endif

constexpr size_t kSize = 1000, kCount = 40'000;

extern "C" SITE void single() {
  Keep(operator new(kSize));
  operator delete(Keep(operator new(kSize)), kSize);
}

extern "C" SITE void array() {
  Keep(operator new[](kSize));
  operator delete[](Keep(operator new[](kSize)), kSize);
}

int main() {
  for (size_t i = 0; i < kCount; ++i) single(), array();
  Truth("single", kSize * kCount, kCount);
  Truth("array", kSize * kCount, kCount);
  return Ready();
}
