// Calls mimalloc's own functions. With LINKED it links mimalloc, and leaves
// malloc to glibc. Otherwise mimalloc must be the backend.
#include <dlfcn.h>
#include <stdint.h>

#include "program.h"

enum { kSize = 1000, kMany = 3000 };

typedef void* Call(size_t, size_t, size_t, size_t);

static Call* Find(const char* name) { return Keep(dlsym(RTLD_DEFAULT, name)); }
#define MI(name, ...) Invoke(Find("mi_" #name), (size_t[4]){__VA_ARGS__})
#define WORD(pointer) ((size_t)(pointer))

static inline void* Invoke(Call* call, const size_t* words) {
  return call(words[0], words[1], words[2], words[3]);
}

#ifdef LINKED
void* mi_malloc(size_t size);
#define malloc mi_malloc
#endif

SITE static void* freed(void) { return Keep(malloc(kSize)); }
SITE static void* moved(void) { return Keep(malloc(kSize)); }
SITE static void* not_moved(void) { return Keep(malloc(kSize)); }
SITE static void* freed_on_failure(void) { return Keep(malloc(kSize)); }

SITE static void resizes(void* block) {
  Keep(MI(realloc, WORD(block), 4 * MIB));
}

SITE static void plain_forms(void) {
  Keep(MI(malloc, kSize));
  Keep(MI(zalloc, kSize));
  Keep(MI(calloc, 10, kSize / 10));
  Keep(MI(malloc_small, kSize));
  Keep(MI(malloc_aligned, kSize, 4096));
  Keep(MI(aligned_alloc, 8, kSize));
  Keep(MI(new, kSize));
  Keep(MI(new_n, 10, kSize / 10));
  Keep(MI(new_aligned, kSize, 64));
  Keep(MI(recalloc, WORD(MI(malloc, 8)), 10, kSize / 10));
  void* block = NULL;
  MI(posix_memalign, WORD(&block), 64, kSize);
  Keep(block);
  MUST(MI(calloc, SIZE_MAX / 2, 4) == NULL);
  Truth("plain_forms", 11 * kSize, 11);
}

SITE static void copies(void) {
  Keep(MI(strdup, WORD("four")));
  Keep(MI(strndup, WORD("four"), 2));
  Truth("copies", 8, 2);
}

static void* FillHeap(void) {
  void* heap = Keep(MI(heap_new, 0));
  for (int i = 0; i < kMany; i++) Keep(MI(heap_malloc, WORD(heap), kSize));
  Keep(MI(heap_malloc_aligned, WORD(heap), kSize, 4096));
  Keep(MI(heap_realloc, WORD(heap), WORD(MI(heap_zalloc, WORD(heap), 8)),
          40 * MIB));
  return heap;
}

SITE static void* destroyed_heap(void) { return FillHeap(); }
SITE static void* deleted_heap(void) { return FillHeap(); }

int main(void) {
  puts("start");  // So that no site holds stdout's buffer.
  void* blocks[] = {freed(), moved(), not_moved(), freed_on_failure()};
  resizes(blocks[1]);
  MUST(MI(realloc, WORD(blocks[2]), SIZE_MAX / 2) == NULL);
  MUST(MI(reallocf, WORD(blocks[3]), SIZE_MAX / 2) == NULL);
  plain_forms();
  copies();
  void* heaps[] = {destroyed_heap(), deleted_heap()};
  MI(heap_destroy, WORD(heaps[0]));
  MI(heap_delete, WORD(heaps[1]));
  MI(free, WORD(blocks[0]));
  Truth("freed", 0, 0);
  Truth("moved", 0, 0);
  Truth("resizes", 4 * MIB, 1);
  Truth("not_moved", kSize, 1);
  Truth("freed_on_failure", 0, 0);
  Truth("destroyed_heap", 0, 0);
  Truth("deleted_heap", (kMany + 1) * kSize + 40 * MIB, kMany + 2);
  Ready();
}
