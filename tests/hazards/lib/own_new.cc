// A library that replaces only the plainest operator new and delete.
#include <cstdlib>
#include <new>

static int calls;

void* operator new(std::size_t size) {
  ++calls;
  // An offset makes any mixing with other forms crash.
  auto* start = static_cast<char*>(std::malloc(size + 16));
  return start + 16;
}

void operator delete(void* block) noexcept {
  if (block != nullptr) std::free(static_cast<char*>(block) - 16);
}

// The standard has the other forms call the replaced ones.
extern "C" bool uses_own_new() {
  calls = 0;
  operator delete(operator new(100), 100);
  operator delete[](operator new[](100));
  operator delete[](operator new[](100), 100);
  return calls == 3;
}
