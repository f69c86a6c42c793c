// The bundled mimalloc does not define malloc. Preloaded ahead of it, this
// does, and adds one jump.
#include <stddef.h>

void* mi_malloc(size_t size);
void* mi_calloc(size_t count, size_t size);
void* mi_realloc(void* block, size_t size);
void* mi_aligned_alloc(size_t alignment, size_t size);
int mi_posix_memalign(void** block, size_t alignment, size_t size);
size_t mi_usable_size(void* block);
void mi_free(void* block);

void* malloc(size_t size) { return mi_malloc(size); }
void* calloc(size_t count, size_t size) { return mi_calloc(count, size); }
void* realloc(void* block, size_t size) { return mi_realloc(block, size); }
void* aligned_alloc(size_t alignment, size_t size) {
  return mi_aligned_alloc(alignment, size);
}
void* memalign(size_t alignment, size_t size) {
  return mi_aligned_alloc(alignment, size);
}
int posix_memalign(void** block, size_t alignment, size_t size) {
  return mi_posix_memalign(block, alignment, size);
}
size_t malloc_usable_size(void* block) { return mi_usable_size(block); }
void free(void* block) { mi_free(block); }
