// Reads jemalloc's figures and trims it, through mallctl.

#ifndef HELDMEM_ALLOCATOR_BACKEND_JEMALLOC_STATISTICS_H_
#define HELDMEM_ALLOCATOR_BACKEND_JEMALLOC_STATISTICS_H_

#include "allocator/backend/statistics.h"
#include "platform/loader/loaded_object.h"

namespace heldmem {

BackendControls JemallocControls(const LoadedObject& library);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_JEMALLOC_STATISTICS_H_
