#include "allocator/backend/adapters.h"
#include "allocator/backend/mimalloc_locks.h"
#include "allocator/backend/mimalloc_statistics.h"
#include "allocator/backend/own_calls.h"
#include "allocator/host/host.h"
#include "allocator/host/settings.h"
#include "platform/loader/launch.h"

namespace heldmem {
namespace {

void* (*mi_malloc_aligned)(size_t size, size_t alignment) = nullptr;

void* MimallocAligned(size_t alignment, size_t size) {
  return mi_malloc_aligned(size, alignment);
}

void* (*mi_realloc)(void* block, size_t size) = nullptr;

// Programs written for glibc free with realloc(block, 0).
void* ReallocAsGlibc(void* block, size_t size) {
  if (size != 0 || block == nullptr) return mi_realloc(block, size);
  backend.free(block);
  return nullptr;
}

// Some builds of mimalloc do not export malloc. Such a one is the backend if
// the user preloaded it, but not if the program links it for its own use.
const link_map* FindMimalloc(const link_map& next_malloc,
                             std::string_view preload) {
  const link_map* object =
      FindDefinition("mi_malloc", FirstHidden(), next_malloc.l_next).object;
  return object == &next_malloc ||
                 (object != nullptr && ListNames(preload, object->l_name))
             ? object
             : nullptr;
}

void DescribeVersion(const LoadedObject& library, Text<32>& version) {
  int (*mi_version)() = nullptr;
  Bind(library, "mi_version", mi_version);
  if (mi_version == nullptr) return;
  // 209 is 2.0.9; later releases give two digits to the patch, then the minor.
  const uint64_t number = mi_version();
  const uint64_t patch_base = number < 1000 ? 10 : 100;
  const uint64_t minor_base = number < 10000 ? 10 : 100;
  version.Append(Decimal{number / patch_base / minor_base}, '.',
                 Decimal{number / patch_base % minor_base}, '.',
                 Decimal{number % patch_base});
}

}  // namespace

bool AdoptMimalloc(const link_map& object, BackendIdentity& identity) {
  const link_map* mimalloc = FindMimalloc(object, ThisHost().settings.preload);
  if (mimalloc == nullptr) return false;
  SetObject(*mimalloc, identity);
  const LoadedObject library(*mimalloc);
  identity.controls = MimallocControls(library);
  Bind(library, "mi_malloc", backend.malloc);
  Bind(library, "mi_free", backend.free);
  Bind(library, "mi_calloc", backend.calloc);
  Bind(library, "mi_realloc", mi_realloc);
  backend.realloc = mimalloc == &object ? mi_realloc : ReallocAsGlibc;
  Bind(library, "mi_usable_size", backend.usable_size);
  Bind(library, "mi_malloc_aligned", mi_malloc_aligned);
  DeriveAlignedFunctions(MimallocAligned);
  if (ThisHost().profiling) {
    InterposeMimallocCalls(*mimalloc, BlockSource::kBackend);
    if (!ThisLaunch().is_attached) FollowMimallocLocks(*mimalloc);
  }
  // Before its constructor, mimalloc cannot even free a null pointer.
  void (*mi_process_init)() = nullptr;
  Bind(library, "mi_process_init", mi_process_init);
  if (mimalloc != &object && mi_process_init != nullptr) mi_process_init();
  identity.name = "mimalloc";
  DescribeVersion(library, identity.version);
  return true;
}

}  // namespace heldmem
