// What the file of each backend provides, and the parts that they share.

#ifndef HELDMEM_ALLOCATOR_BACKEND_ADAPTERS_H_
#define HELDMEM_ALLOCATOR_BACKEND_ADAPTERS_H_

#include <link.h>

#include <string_view>

#include "allocator/backend/backend.h"
#include "platform/loader/loaded_object.h"

namespace heldmem {

// `object` is the first after ours to define malloc. Each of these returns
// false, and changes nothing, if the backend is not its own.
bool AdoptGlibc(const link_map& object, BackendIdentity& identity);
bool AdoptMusl(const link_map& object, BackendIdentity& identity);
bool AdoptJemalloc(const link_map& object, BackendIdentity& identity);
bool AdoptMimalloc(const link_map& object, BackendIdentity& identity);
void AdoptUnknown(const link_map& object, BackendIdentity& identity);

void SetObject(const link_map& object, BackendIdentity& chosen);

// The functions that the program would call if we were not there.
Backend NextDefinitions();

// Builds all the aligned functions of `backend` on one. jemalloc and mimalloc
// lack some, and differ from glibc in errno and in odd alignments. `allocate`
// gets a power of two, and returns null on failure.
void DeriveAlignedFunctions(void* (*allocate)(size_t alignment, size_t size));

template <typename Function>
void Bind(const LoadedObject& object, std::string_view name,
          Function*& function) {
  function = reinterpret_cast<Function*>(object.FindAddress(name));
}

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_ADAPTERS_H_
