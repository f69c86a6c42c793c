// Lets us see HotSpot's threads begin to wait. A JVM can fill its heap with no
// call of malloc, but each collection and each periodic task has a thread wait.

#ifndef HELDMEM_UNWIND_JAVA_VM_WAITS_H_
#define HELDMEM_UNWIND_JAVA_VM_WAITS_H_

#include <link.h>

namespace heldmem {

// Call once. Only `libjvm`'s own calls change.
void CallBeforeVmWaits(const link_map& libjvm, void (*before_wait)(),
                       bool follows);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_JAVA_VM_WAITS_H_
