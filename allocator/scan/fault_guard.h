// In the copy, where a fault must run no handler of the program's and leave no
// core file.

#ifndef HELDMEM_ALLOCATOR_SCAN_FAULT_GUARD_H_
#define HELDMEM_ALLOCATOR_SCAN_FAULT_GUARD_H_

namespace heldmem {

// From now on, a page that has no contents reads as zeros, and any other fault
// ends the copy.
void CatchFaults();

// Returns false if `function` faulted.
bool CallDespiteFault(void (*function)(void*), void* argument);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SCAN_FAULT_GUARD_H_
