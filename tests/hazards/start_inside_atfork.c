// The first allocation of the process comes from inside pthread_atfork, which
// holds a libc lock.
#include "hazard.h"

static void nothing(void) {}

static void register_many(void) {
  for (int i = 0; i < 200; i++) {
    MUST(pthread_atfork(nothing, nothing, nothing) == 0);
  }
}
PREINIT(register_many);

int main(void) { churn(1000); }
