// Leaks from malloc, and heaps that only look as if they leaked.

#include "tests/corpus/scene.h"

enum { kEntry = 4096, kCacheEntries = 6000 };
static void* cache[kCacheEntries];

#define BLOCK(size) Touch(malloc(size), size)

SITE static void* log_request(void) { return BLOCK(kEntry); }
SITE static void* copy_header(void) { return BLOCK(120); }
SITE static void* make_entry(void) { return BLOCK(kEntry); }

SITE static void remember(size_t key) {
  void** slot = &cache[key % kCacheEntries];
  free(*slot);
  *slot = make_entry();
}

static void Clear(size_t entries) {
  for (size_t i = 0; i < entries; i++) {
    free(cache[i]);
    cache[i] = NULL;
  }
}

INCIDENT(plain_leak, "leak/malloc", .name = "log_request") {
  while (NextRequest(1000)) log_request();
}

INCIDENT(slow_leak, "leak/malloc", .name = "copy_header") {
  load_table(120 * MIB);
  while (NextRequest(25000)) copy_header();
}

SITE static void reload_rules(void) {
  for (int i = 0; i < 256; i++) BLOCK(16 * KIB);
}

INCIDENT(leak_in_steps, "leak/malloc", .name = "reload_rules") {
  load_table(40 * MIB);
  for (size_t i = 0; NextRequest(1000); i++) {
    if (i % 700 == 0) reload_rules();
  }
}

INCIDENT(late_leak, "leak/malloc", .name = "log_request") {
  load_table(60 * MIB);
  while (NextRequest(2500)) {
    void* line = log_request();
    if (Elapsed() < 3.5) free(line);
  }
}

// One entry in four is overwritten without being freed.
INCIDENT(leak_under_cache, "leak/malloc", .name = "make_entry") {
  for (size_t i = 0; NextRequest(6000); i++) {
    if (Random(4) == 0) cache[i % kCacheEntries] = NULL;
    remember(i);
  }
}

SITE static void audit(void) { make_entry(); }

// The cache and the leak share the function that allocates.
INCIDENT(leak_beside_cache, "leak/malloc", .name = "audit") {
  for (size_t i = 0; NextRequest(6000); i++) {
    remember(i);
    if (i % 5 == 0) audit();
  }
}

// Two layers of wrappers, with names that are on no list.
SITE static void* obtain(size_t size) { return BLOCK(size); }
SITE static void* fresh_bytes(size_t size) { return obtain(size + 16); }

SITE static void* load_route(void) { return fresh_bytes(8 * KIB); }
SITE static void* decode_body(void) { return fresh_bytes(9 * KIB); }
SITE static void* render_reply(void) { return fresh_bytes(2 * KIB); }
SITE static void* open_session(void) { return fresh_bytes(5 * KIB); }

static void ServeThroughWrappers(bool closes_sessions) {
  for (int i = 0; i < 5000; i++) load_route();
  while (NextRequest(1000)) {
    free(decode_body());
    free(render_reply());
    void* session = open_session();
    if (closes_sessions) free(session);
  }
}

INCIDENT(leak_through_wrappers, "leak/malloc", .name = "open_session") {
  ServeThroughWrappers(false);
}

HEALTHY(wrappers) { ServeThroughWrappers(true); }

SITE static void append_history(size_t offset, size_t size) {
  static char* history;
  history = Keep(realloc(history, offset + size));
  Touch(history + offset, size);
}

INCIDENT(growing_buffer, "leak/malloc", .name = "append_history") {
  load_table(40 * MIB);
  for (size_t i = 0; NextRequest(100); i++) {
    append_history(i * 56 * KIB, 56 * KIB);
  }
}

HEALTHY(buffer_that_starts_over) {
  load_table(40 * MIB);
  for (size_t i = 0; NextRequest(100); i++) {
    append_history(i % 90 * 56 * KIB, 56 * KIB);
  }
}

// Of 64 handlers, none gains as much as 1 MiB.
#define EIGHT(F, n) \
  F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7)
#define ALL_HANDLERS(F) \
  EIGHT(F, 0)           \
  EIGHT(F, 1)           \
  EIGHT(F, 2) EIGHT(F, 3) EIGHT(F, 4) EIGHT(F, 5) EIGHT(F, 6) EIGHT(F, 7)
#define DEFINE_HANDLER(n) \
  SITE static void* handle_##n(void) { return BLOCK(kEntry); }
#define LIST_HANDLER(n) handle_##n,
ALL_HANDLERS(DEFINE_HANDLER)

SITE static void* dispatch(void) {
  static void* (*const handlers[])(void) = {ALL_HANDLERS(LIST_HANDLER)};
  return handlers[Random(64)]();
}

INCIDENT(leak_from_many_sites, "leak/malloc", .name = "dispatch") {
  load_table(40 * MIB);
  while (NextRequest(1500)) dispatch();
}

HEALTHY(cache_from_many_sites) {
  for (size_t i = 0; NextRequest(4000); i++) {
    free(cache[i % kCacheEntries]);
    cache[i % kCacheEntries] = dispatch();
  }
}

// Nothing says whether it would go on, had the requests not stopped.
INCIDENT(traffic_stops, "unknown/too_early", .name = "log_request") {
  load_table(40 * MIB);
  Pause(1.25);
  while (Elapsed() < 4.25 && NextRequest(4000)) log_request();
  Idle();
}

HEALTHY(small_server) { Serve(); }

HEALTHY(idle_table) {
  load_table(80 * MIB);
  Idle();
}

HEALTHY(busy_table) {
  load_table(80 * MIB);
  while (NextRequest(5000)) free(log_request());
}

HEALTHY(oldest_out_cache) {
  for (size_t i = 0; NextRequest(4000); i++) remember(i);
}

HEALTHY(random_out_cache) {
  for (size_t i = 0; NextRequest(4000); i++) {
    remember(i < kCacheEntries ? i : Random(kCacheEntries));
  }
}

// Misses get rarer as it fills: 98% of the keys are there after 2 s.
HEALTHY(cache_of_all_keys) {
  while (NextRequest(12000)) {
    const size_t key = Random(kCacheEntries);
    if (cache[key] == NULL) remember(key);
  }
}

SITE static void compile_template(void) { BLOCK(16 * KIB); }

HEALTHY(warm_up) {
  load_table(20 * MIB);
  while (WarmingUp() && NextRequest(1200)) compile_template();
  Serve();
}

HEALTHY(one_step_up) {
  load_table(30 * MIB);
  while (Elapsed() < 1.5) NextRequest(2000);
  for (int i = 0; i < 6; i++) reload_rules();
  Serve();
}

// A batch of 12 MiB builds up, and is flushed.
static void Batch(double seconds) {
  const size_t entries = 3000;
  load_table(50 * MIB);
  for (size_t i = 0; NextRequest((double)entries / seconds); i++) {
    if (i % entries == 0) Clear(entries);
    remember(i % entries);
  }
}

HEALTHY(fast_sawtooth) { Batch(0.6); }
HEALTHY(slow_sawtooth) { Batch(1.7); }

// The consumer falls behind for half a second, and catches up.
HEALTHY(queue) {
  load_table(30 * MIB);
  size_t tail = 0;
  for (size_t head = 0; NextRequest(4000); head++) {
    cache[head % kCacheEntries] = make_entry();
    for (int i = 0; i < 3 && head / 2000 % 2 == 1 && tail < head; i++) {
      free(cache[tail++ % kCacheEntries]);
    }
  }
}

// The new rules are loaded before the old ones go.
HEALTHY(reloaded_rules) {
  const size_t rules = 1500;
  load_table(40 * MIB);
  for (size_t i = 0; NextRequest(1000); i++) {
    if (i % 900 != 0) continue;
    for (size_t rule = 0; rule < rules; rule++) {
      cache[rules + rule] = make_entry();
    }
    Clear(rules);
    memcpy(cache, cache + rules, rules * sizeof *cache);
  }
}
