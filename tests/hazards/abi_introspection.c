// mallopt, mallinfo, malloc_trim and malloc_info can be called while threads
// allocate.
#include "hazard.h"

int main(void) {
  FILE* sink = fopen("/dev/null", "w");
  MUST(sink);
  mallopt(M_ARENA_MAX, 2);
  start_load();
  for (double end = now() + 0.2; now() < end;) {
    void* block = filled_block(100 * KIB, 4);
    mallinfo();
    malloc_trim(0);
    MUST(malloc_info(0, sink) == 0);
    check_and_free(block, 100 * KIB, 4);
  }
  stop_load();
  fclose(sink);
}
