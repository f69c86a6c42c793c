// Each way to allocate keeps one block, and frees one through each way that
// fits.
#include <malloc.h>

#include <new>

#include "program.h"

extern "C" {
void* reallocarray(void*, size_t, size_t) __attribute__((weak));
void free_sized(void*, size_t) __attribute__((weak));
void* __libc_malloc(size_t);
void __libc_free(void*);
}

// Whole pages of any size, as pvalloc gives.
constexpr size_t kSize = 65536;
constexpr std::align_val_t kAlign{256};

static void* PosixMemalign() {
  void* block = nullptr;
  MUST(posix_memalign(&block, 64, kSize) == 0);
  return block;
}

#define FORMS(X)                                                             \
  X(c_malloc, malloc(kSize), free(p))                                        \
  X(c_calloc, calloc(kSize / 8, 8), free_sized(p, kSize))                    \
  X(c_realloc, realloc(nullptr, kSize), free(realloc(p, 0)))                 \
  X(c_reallocarray, reallocarray(nullptr, kSize / 8, 8), free(p))            \
  X(c_memalign, memalign(64, kSize), free(p))                                \
  X(c_aligned_alloc, aligned_alloc(64, kSize), free(p))                      \
  X(c_posix_memalign, PosixMemalign(), free(p))                              \
  X(c_valloc, valloc(kSize), free(p))                                        \
  X(c_pvalloc, pvalloc(kSize - 1), free(p))                                  \
  X(libc_malloc, __libc_malloc(kSize), __libc_free(p))                       \
  X(single, operator new(kSize), operator delete(p))                         \
  X(single_sized, operator new(kSize), operator delete(p, kSize))            \
  X(single_nothrow, operator new(kSize, std::nothrow),                       \
                    operator delete(p, std::nothrow))                        \
  X(single_aligned, operator new(kSize, kAlign), operator delete(p, kAlign)) \
  X(single_sized_aligned, operator new(kSize, kAlign),                       \
                          operator delete(p, kSize, kAlign))                 \
  X(single_aligned_nothrow, operator new(kSize, kAlign, std::nothrow),       \
                            operator delete(p, kAlign, std::nothrow))        \
  X(array, operator new[](kSize), operator delete[](p))                      \
  X(array_sized, operator new[](kSize), operator delete[](p, kSize))         \
  X(array_nothrow, operator new[](kSize, std::nothrow),                      \
                   operator delete[](p, std::nothrow))                       \
  X(array_aligned, operator new[](kSize, kAlign),                            \
                   operator delete[](p, kAlign))                             \
  X(array_sized_aligned, operator new[](kSize, kAlign),                      \
                         operator delete[](p, kSize, kAlign))                \
  X(array_aligned_nothrow, operator new[](kSize, kAlign, std::nothrow),      \
                           operator delete[](p, kAlign, std::nothrow))

using Block = void*;

// The block is freed last, so that no later one takes its address and hides a
// missed free.
#define DEFINE(name, allocate, release) \
  extern "C" SITE Block name() {        \
    Keep(allocate);                     \
    Truth(#name, kSize, 1);             \
    return Keep(allocate);              \
  }
#define ALLOCATE(name, allocate, release) void* name##_block = name();
#define RELEASE(name, allocate, release) \
  p = name##_block;                      \
  release;

FORMS(DEFINE)

int main() {
  puts("start");
  FORMS(ALLOCATE)
  void* p = nullptr;
  FORMS(RELEASE)
  Ready();
}
