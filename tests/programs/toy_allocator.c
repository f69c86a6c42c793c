// An allocator that heldmem does not know. It is built on glibc's hidden names,
// and its calloc and realloc go through the public malloc and free.
#include <malloc.h>
#include <string.h>

void* __libc_malloc(size_t size);
void __libc_free(void* block);

void* malloc(size_t size) { return __libc_malloc(size); }

void free(void* block) { __libc_free(block); }

void* calloc(size_t count, size_t size) {
  void* block = malloc(count * size);
  return block ? memset(block, 0, count * size) : NULL;
}

void* realloc(void* block, size_t size) {
  void* moved = malloc(size);
  if (moved && block) {
    const size_t old = malloc_usable_size(block);
    memcpy(moved, block, old < size ? old : size);
    free(block);
  }
  return moved;
}
