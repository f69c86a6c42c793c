// The allocator behind heldmem.

#ifndef HELDMEM_ALLOCATOR_BACKEND_BACKEND_H_
#define HELDMEM_ALLOCATOR_BACKEND_BACKEND_H_

#include <link.h>

#include <cstddef>
#include <string_view>

#include "allocator/backend/statistics.h"
#include "base/text.h"
#include "platform/address_range.h"

namespace heldmem {

// Each function has the meaning that glibc gives it, and none comes back
// through our entry points to count a block a second time.
struct Backend {
  void* (*malloc)(size_t size);
  void (*free)(void* block);
  void* (*calloc)(size_t count, size_t size);
  void* (*realloc)(void* block, size_t size);
  void* (*memalign)(size_t alignment, size_t size);
  void* (*aligned_alloc)(size_t alignment, size_t size);
  int (*posix_memalign)(void** block, size_t alignment, size_t size);
  void* (*valloc)(size_t size);
  void* (*pvalloc)(size_t size);
  size_t (*usable_size)(void* block);
};

struct BackendIdentity {
  const link_map* object = nullptr;
  std::string_view name;
  Text<32> version;
  AddressRange
      code;  // Empty for a libc, whose own calls to mmap we cannot see.
  BackendControls controls;
  // False for an allocator that we do not know. It may be built on glibc's, so
  // __libc_malloc and its relatives must not lead back to it.
  bool replaces_libc_aliases = true;
  // Its operator new throws as the standard says, and is quicker than malloc.
  bool has_fast_operators = false;
  // The object that defines malloc ahead of us, if one does.
  const link_map* shadowed_by = nullptr;
  // Another allocator is loaded, and the calls of its own functions are
  // sampled.
  bool has_guest = false;
};

// Written only by ChooseBackend, before there is a second thread. Until then
// its functions start the library and try again.
[[gnu::visibility("hidden")]] extern constinit Backend backend;

const BackendIdentity& ThisBackend();

// If we are profiling, also takes over jemalloc's and mimalloc's own functions.
void ChooseBackend();

// In its place where there is an Obstacle. ThisBackend() then has no object.
void PassToNextAllocator();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_BACKEND_H_
