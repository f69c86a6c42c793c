// Stands in for start-up in the unit tests, which have no hooks to bind.

#include "allocator/host/bootstrap.h"

namespace heldmem {

constinit bool internal::bootstrapped = true;
void internal::RunEarlyPhases() {}

}  // namespace heldmem
