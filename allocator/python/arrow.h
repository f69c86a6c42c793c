// Samples pyarrow's buffers. Arrow has a mimalloc and a jemalloc linked in,
// which no preload sees, so the methods of its two pools are replaced.

#ifndef HELDMEM_ALLOCATOR_PYTHON_ARROW_H_
#define HELDMEM_ALLOCATOR_PYTHON_ARROW_H_

#include "unwind/runtime.h"

namespace heldmem {

// Call before each dlsym. It acts as pyarrow is imported, if that is version 11
// or later.
void NoticeArrow(void* handle, const char* name, DlsymFunction* dlsym);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PYTHON_ARROW_H_
