// Allocation neither raises a floating-point flag nor trips a trap.
#include <fenv.h>

#include "hazard.h"

int main(void) {
  MUST(feclearexcept(FE_ALL_EXCEPT) == 0 && fesetround(FE_UPWARD) == 0);
  churn(5000);
  CHECK(fetestexcept(FE_ALL_EXCEPT) == 0, "a flag was raised");
#ifdef __GLIBC__
  feenableexcept(FE_ALL_EXCEPT);  // Most Arm cores cannot trap.
#endif
  churn(5000);
  CHECK(fegetround() == FE_UPWARD, "the rounding mode changed");
}
