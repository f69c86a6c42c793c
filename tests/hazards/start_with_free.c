// The first heap calls of the process are ones that allocate nothing.
#include "hazard.h"

static void preinit(void) {
  free(NULL);
  CHECK(malloc_usable_size(NULL) == 0, "malloc_usable_size(NULL) is not 0");
  free(realloc(NULL, 10));
}
PREINIT(preinit);

int main(void) { churn(1000); }
