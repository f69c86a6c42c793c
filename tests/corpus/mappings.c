// Memory that the program maps for itself.

#include <sys/syscall.h>

#include "tests/corpus/scene.h"

#define BUFFER (256 * KIB)

SITE static void* map_buffer(void) {
  return Touch(MAP(BUFFER, READ_WRITE), BUFFER);
}

SITE static void* open_segment(void) {
  const int file = TemporaryFile();
  MUST(ftruncate(file, BUFFER) == 0);
  void* segment = Mapped(mmap(NULL, BUFFER, READ_WRITE, MAP_SHARED, file, 0));
  close(file);
  return Touch(segment, BUFFER);
}

// As a runtime does that has no use for libc.
static long RawCall(long number, long address, long size) {
  register long flags __asm__("r10") = MAP_PRIVATE | MAP_ANONYMOUS;
  register long file __asm__("r8") = -1;
  register long offset __asm__("r9") = 0;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(address), "S"(size), "d"((long)READ_WRITE), "r"(flags),
                     "r"(file), "r"(offset)
                   : "rcx", "r11", "memory");
  MUST(number >= 0);
  return number;
}

SITE static void* map_span(void) {
  return Touch((void*)RawCall(SYS_mmap, 0, BUFFER), BUFFER);
}

static int UnmapSpan(void* span, size_t size) {
  return (int)RawCall(SYS_munmap, (long)span, (long)size);
}

static void Leak(void* (*map)(void)) {
  load_table(60 * MIB);
  while (NextRequest(22)) map();
}

// Keeps the newest 10 MiB.
static void Ring(void* (*map)(void), int (*unmap)(void*, size_t)) {
  enum { kSlots = 40 };
  void* ring[kSlots];
  load_table(30 * MIB);
  for (size_t i = 0; NextRequest(22); i++) {
    if (i >= kSlots) MUST(unmap(ring[i % kSlots], BUFFER) == 0);
    ring[i % kSlots] = map();
  }
}

INCIDENT(buffers_never_unmapped, "leak/mappings", .name = "map_buffer") {
  Leak(map_buffer);
}

INCIDENT(files_never_unmapped, "leak/mappings", .name = "open_segment",
         .needs = "disk") {
  Leak(open_segment);
}

INCIDENT(raw_mappings, "leak/unattributed", .may_name = "map_span") {
  Leak(map_span);
}

HEALTHY(ring_of_buffers) { Ring(map_buffer, munmap); }
HEALTHY(ring_of_files, .needs = "disk") { Ring(open_segment, munmap); }
HEALTHY(ring_of_raw_mappings) { Ring(map_span, UnmapSpan); }

INCIDENT(short_munmap, "leak/mappings", .name = "map_buffer") {
  load_table(100 * MIB);
  while (NextRequest(40)) MUST(munmap(map_buffer(), BUFFER / 2) == 0);
}

HEALTHY(munmap_in_halves) {
  load_table(30 * MIB);
  while (NextRequest(40)) {
    char* buffer = map_buffer();
    MUST(munmap(buffer, BUFFER / 2) == 0);
    MUST(munmap(buffer + BUFFER / 2, BUFFER / 2) == 0);
  }
}

SITE static void resize_journal(size_t buffers) {
  static char* journal;
  static size_t size;
  const size_t wanted = buffers * BUFFER;
  journal = journal ? Mapped(mremap(journal, size, wanted, MREMAP_MAYMOVE))
                    : MAP(wanted, READ_WRITE);
  size = wanted;
  Touch(journal + size - BUFFER, BUFFER);
}

INCIDENT(growing_mapping, "leak/mappings", .name = "resize_journal") {
  load_table(40 * MIB);
  for (size_t i = 0; NextRequest(22); i++) resize_journal(i + 1);
}

HEALTHY(mapping_that_starts_over) {
  load_table(40 * MIB);
  for (size_t i = 0; NextRequest(22); i++) resize_journal(i % 30 + 1);
}

SITE static void extend_pool(void) { Touch(Mapped(sbrk(BUFFER)), BUFFER); }

INCIDENT(growing_break, "leak/mappings", .name = "extend_pool") {
  load_table(40 * MIB);
  while (NextRequest(22)) extend_pool();
}

HEALTHY(break_that_settles) {
  load_table(40 * MIB);
  while (WarmingUp() && NextRequest(22)) extend_pool();
  Serve();
}

// Neighbours differ in their rights, so the kernel cannot merge them.
SITE static void* reserve_slot(size_t number) {
  return MAP(16 * KIB, number % 2 ? PROT_READ : PROT_NONE);
}

// vm.max_map_count is 65,530 by default, which lasts for half a minute.
INCIDENT(untouched_mappings, "leak/mapping_count", .name = "reserve_slot") {
  load_table(30 * MIB);
  for (size_t i = 0; NextRequest(2000); i++) reserve_slot(i);
}

HEALTHY(ring_of_untouched_mappings) {
  enum { kSlots = 2000 };
  static void* ring[kSlots];
  for (size_t i = 0; NextRequest(1500); i++) {
    if (i >= kSlots) MUST(munmap(ring[i % kSlots], 16 * KIB) == 0);
    ring[i % kSlots] = reserve_slot(i);
  }
}

#define SPACE (1024 * MIB)

SITE static char* reserve_space(void) {
  char* space = MAP(SPACE, READ_WRITE);
  madvise(space, SPACE, MADV_NOHUGEPAGE);
  return space;
}

SITE static void set_guard(char* space, size_t number, int protection) {
  MUST(mprotect(space + number * 8 * KIB, 4 * KIB, protection) == 0);
}

INCIDENT(split_by_guards, "leak/mapping_count",
         .may_name = "set_guard|reserve_space") {
  char* space = reserve_space();
  for (size_t i = 0; NextRequest(1000); i++) set_guard(space, i, PROT_NONE);
}

HEALTHY(guards_that_are_lifted) {
  const size_t guards = 500;
  char* space = reserve_space();
  for (size_t i = 0; NextRequest(1000); i++) {
    set_guard(space, i, PROT_NONE);
    if (i >= guards) set_guard(space, i - guards, READ_WRITE);
  }
}

INCIDENT(filling_reservation, "leak/unattributed",
         .may_name = "reserve_space") {
  load_table(40 * MIB);
  for (char* next = reserve_space(); NextRequest(22); next += BUFFER) {
    Touch(next, BUFFER);
  }
}

HEALTHY(window_in_reservation) {
  const size_t window = 32;
  load_table(40 * MIB);
  char* space = reserve_space();
  for (size_t i = 0; NextRequest(22); i++) {
    Touch(space + i * BUFFER, BUFFER);
    if (i < window) continue;
    MUST(madvise(space + (i - window) * BUFFER, BUFFER, MADV_DONTNEED) == 0);
  }
}

SITE static void build_index(size_t size) {
  memset(MAP(size, READ_WRITE), 1, size);
}

INCIDENT(large_mapping, "outside_malloc/mappings", .name = "build_index") {
  load_table(10 * MIB);
  build_index(60 * MIB);
  Serve();
}
