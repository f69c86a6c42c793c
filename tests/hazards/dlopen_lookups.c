// RTLD_NEXT searches from the caller, and dlerror's message outlasts
// allocation.
#include "hazard.h"

int main(void) {
  CHECK(!dlerror(), "an error was pending at start-up");
  CHECK(dlsym(RTLD_NEXT, "malloc") == dlsym(RTLD_DEFAULT, "malloc"),
        "RTLD_NEXT skipped a library");
  MUST(!dlopen("libmissing.so", RTLD_NOW));
  churn(2000);
  const char* message = dlerror();
  CHECK(message && strstr(message, "libmissing.so"), "the message was lost");
}
