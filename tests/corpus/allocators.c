// Programs over jemalloc and mimalloc, through malloc and their own calls.

#include "tests/corpus/scene.h"

// The scene's backend defines them.
WEAK void* mallocx(size_t size, int flags);
WEAK void dallocx(void* block, int flags);
WEAK void* mi_malloc(size_t size);
WEAK void mi_free(void* block);

enum { kRecord = 4096, kRecords = 6000 };

SITE static void* store_record(void) { return Touch(malloc(kRecord), kRecord); }
SITE static void* store_key(void) {
  return Touch(mallocx(kRecord, 0), kRecord);
}
SITE static void* store_node(void) {
  return Touch(mi_malloc(kRecord), kRecord);
}
static void DropKey(void* key) { dallocx(key, 0); }

static void Leak(void* (*store)(void)) {
  load_table(40 * MIB);
  while (NextRequest(1300)) store();
}

static void Cache(void* (*store)(void), void (*drop)(void*)) {
  static void* records[kRecords];
  load_table(40 * MIB);
  for (size_t i = 0; NextRequest(4000); i++) {
    if (i >= kRecords) drop(records[i % kRecords]);
    records[i % kRecords] = store();
  }
}

INCIDENT(jemalloc_leak, "leak/malloc", .name = "store_record",
         .needs = "jemalloc") {
  Leak(store_record);
}

INCIDENT(mimalloc_leak, "leak/malloc", .name = "store_record",
         .needs = "mimalloc") {
  Leak(store_record);
}

INCIDENT(mallocx_leak, "leak/malloc", .name = "store_key",
         .needs = "jemalloc") {
  Leak(store_key);
}

INCIDENT(mi_malloc_leak, "leak/malloc", .name = "store_node",
         .needs = "mimalloc") {
  Leak(store_node);
}

HEALTHY(jemalloc_cache, .needs = "jemalloc") { Cache(store_record, free); }
HEALTHY(mimalloc_cache, .needs = "mimalloc") { Cache(store_record, free); }
HEALTHY(mallocx_cache, .needs = "jemalloc") { Cache(store_key, DropKey); }
HEALTHY(mi_malloc_cache, .needs = "mimalloc") { Cache(store_node, mi_free); }

SITE static void import_file(size_t size) {
  void** list = NULL;
  for (size_t i = 0; i < size / kRecord; i++) {
    void** record = store_record();
    *record = list;
    list = record;
  }
  while (list != NULL) {
    void** next = *list;
    free(list);
    list = next;
  }
}

// Both allocators purge only when they are called, and nobody calls them.
static void ImportAndIdle(void) {
  load_table(8 * MIB);
  import_file(56 * MIB);
  Idle();
}

INCIDENT(jemalloc_unpurged, "retention/arenas",
         .may_name = "import_file|store_record", .needs = "jemalloc") {
  ImportAndIdle();
}

INCIDENT(mimalloc_unpurged, "retention/arenas",
         .may_name = "import_file|store_record", .needs = "mimalloc") {
  ImportAndIdle();
}

HEALTHY(jemalloc_purged, .needs = "jemalloc MALLOC_CONF=dirty_decay_ms:0") {
  ImportAndIdle();
}
