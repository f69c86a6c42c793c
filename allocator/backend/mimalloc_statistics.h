// Reads mimalloc's figures and trims it, through its own calls.

#ifndef HELDMEM_ALLOCATOR_BACKEND_MIMALLOC_STATISTICS_H_
#define HELDMEM_ALLOCATOR_BACKEND_MIMALLOC_STATISTICS_H_

#include "allocator/backend/statistics.h"
#include "platform/loader/loaded_object.h"

namespace heldmem {

BackendControls MimallocControls(const LoadedObject& library);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_MIMALLOC_STATISTICS_H_
