// musl builds calloc and its aligned functions on the public names, which are
// ours. So they are built here instead, on the functions that are its own.

#include <errno.h>

#include <cstring>

#include "allocator/backend/adapters.h"
#include "allocator/backend/musl_heap.h"
#include "allocator/profile/sampler.h"
#include "platform/libc.h"
#include "schema/musl_sizes.h"

namespace heldmem {
namespace {

constinit Backend musl_functions = {};

// Once malloc is replaced, its calloc no longer trusts fresh pages to be zero,
// and reads them all.
void* MuslCalloc(size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) bytes = SIZE_MAX;
  if (bytes >= musl::kClasses.back() * musl::kUnit) {
    return musl_functions.malloc(bytes);
  }
  if (bytes >= musl::kPage) {
    const SamplingPause pause;
    return musl_functions.calloc(count, size);
  }
  void* block = musl_functions.malloc(bytes);
  return block == nullptr ? nullptr : memset(block, 0, bytes);
}

}  // namespace

bool AdoptMusl(const link_map& object, BackendIdentity& identity) {
  if (LoadedObject(object).FindSymbol(ThisLibc().symbol) == nullptr) {
    return false;
  }
  const std::optional<BackendControls> controls = FindMuslHeap(object);
  if (!controls) return false;
  backend = musl_functions = NextDefinitions();
  DeriveAlignedFunctions(musl_functions.aligned_alloc);
  backend.memalign = backend.aligned_alloc = musl_functions.aligned_alloc;
  backend.calloc = MuslCalloc;
  identity.name = "musl";
  identity.code = {};
  identity.controls = *controls;
  return true;
}

}  // namespace heldmem
