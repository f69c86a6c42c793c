// Samples the small objects that Python keeps in arenas of its own, and tells
// those arenas from other mappings.
//
// A sampled object is given a block from malloc, as Python's large ones are, so
// its release comes through free and Python's own free needs no hook.

#ifndef HELDMEM_ALLOCATOR_PYTHON_OBJECTS_H_
#define HELDMEM_ALLOCATOR_PYTHON_OBJECTS_H_

#include <cstddef>
#include <cstdint>

#include "platform/address_range.h"
#include "schema/figures.h"

namespace heldmem {

// Call when `caller` has made a mapping, and it has been recorded. The hooks go
// in when that is Python's first arena.
void NoticePythonMapping(AddressRange range, const void* caller);

schema::Python StateOfPython();

// For the writer: whether Python would keep a sampled object for reuse when it
// dies, in place of freeing it.
bool IsReusedPythonObject(uintptr_t block, size_t size);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PYTHON_OBJECTS_H_
