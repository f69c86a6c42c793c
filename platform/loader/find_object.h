// Finds the loaded object that holds an address, without the loader's lock and
// without faulting while another thread changes its list.

#ifndef HELDMEM_PLATFORM_LOADER_FIND_OBJECT_H_
#define HELDMEM_PLATFORM_LOADER_FIND_OBJECT_H_

#include <link.h>

#include <cstdint>

namespace heldmem {

// Picks the best way to find objects that this glibc offers. Call while no
// other thread can unload a library.
void PrepareToFindObjects();

// The loaded object that holds `address`, or null. Never waits for the loader,
// whose lock a thread that is waiting for us may hold.
const link_map* FindObject(uintptr_t address);

// What FindObject does before glibc 2.35.
const link_map* FindObjectInLoaderList(uintptr_t address);

}  // namespace heldmem

#endif  // HELDMEM_PLATFORM_LOADER_FIND_OBJECT_H_
