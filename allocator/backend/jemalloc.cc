#include "allocator/backend/adapters.h"
#include "allocator/backend/jemalloc_statistics.h"
#include "allocator/backend/own_calls.h"
#include "allocator/host/host.h"

namespace heldmem {
namespace {

int (*own_posix_memalign)(void** block, size_t alignment,
                          size_t size) = nullptr;

void* JemallocAligned(size_t alignment, size_t size) {
  void* block = nullptr;
  return own_posix_memalign(&block, alignment, size) == 0 ? block : nullptr;
}

}  // namespace

bool AdoptJemalloc(const link_map& object, BackendIdentity& identity) {
  const LoadedObject library(object);
  if (!IsJemalloc(object) || library.FindSymbol("posix_memalign") == nullptr) {
    return false;
  }
  backend = NextDefinitions();
  Bind(library, "posix_memalign", own_posix_memalign);
  DeriveAlignedFunctions(JemallocAligned);
  identity.name = "jemalloc";
  identity.has_fast_operators = true;
  identity.controls = JemallocControls(library);
  if (ThisHost().profiling) {
    InterposeJemallocCalls(object, BlockSource::kBackend);
  }
  return true;
}

}  // namespace heldmem
