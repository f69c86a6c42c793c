// A program that links jemalloc may free with sdallocx what it got from malloc.

#include <algorithm>

#include "allocator/backend/adapters.h"
#include "allocator/backend/jemalloc_statistics.h"
#include "allocator/hooks/hooks.h"
#include "allocator/host/host.h"
#include "allocator/profile/sampler.h"
#include "allocator/profile/tracking.h"

namespace heldmem {
namespace {

int (*own_posix_memalign)(void** block, size_t alignment,
                          size_t size) = nullptr;

bool Sampled(size_t size) {
  return ReachesSamplePoint(size) && TakeSamplePoint(size);
}

void* Mallocx(size_t size, int flags) {
  if (!Sampled(size)) {
    return Original<decltype(Mallocx)>("mallocx")(size, flags);
  }
  void* block = Original<decltype(Mallocx)>("mallocx")(size, flags);
  if (block != nullptr) RecordBlock(block, size);
  return block;
}

void* Rallocx(void* block, size_t size, int flags) {
  const bool sampled = Sampled(size);
  const BlockMove move(block);
  void* moved = Original<decltype(Rallocx)>("rallocx")(block, size, flags);
  if (moved == nullptr) {
    move.Failed();
  } else {
    move.Done(moved, size, sampled);
  }
  return moved;
}

// Resizes in place, and returns the size that the block has then.
size_t Xallocx(void* block, size_t size, size_t extra, int flags) {
  const size_t result =
      Original<decltype(Xallocx)>("xallocx")(block, size, extra, flags);
  if (result >= size) {
    const size_t held = size + std::min(extra, result - size);
    BlockMove(block).Done(block, held, Sampled(held));
  }
  return result;
}

void Dallocx(void* block, int flags) {
  if (MayBeRecorded(block)) ForgetBlock(block);
  Original<decltype(Dallocx)>("dallocx")(block, flags);
}

void Sdallocx(void* block, size_t size, int flags) {
  if (MayBeRecorded(block)) ForgetBlock(block);
  Original<decltype(Sdallocx)>("sdallocx")(block, size, flags);
}

void* AllocateAligned(size_t alignment, size_t size) {
  void* block = nullptr;
  return own_posix_memalign(&block, alignment, size) == 0 ? block : nullptr;
}

void InterposeOwnCalls(const link_map& object) {
  RelinkHooks(object, {{"mallocx", Mallocx},
                       {"rallocx", Rallocx},
                       {"xallocx", Xallocx},
                       {"dallocx", Dallocx},
                       {"sdallocx", Sdallocx}});
}

}  // namespace

bool AdoptJemalloc(const link_map& object, BackendIdentity& identity) {
  // Other allocators imitate a few of jemalloc's calls, but not all of these.
  const LoadedObject library(object);
  for (const char* name : {"mallctl", "mallocx", "malloc_conf",
                           "malloc_message", "posix_memalign"}) {
    if (library.FindSymbol(name) == nullptr) return false;
  }
  backend = NextDefinitions();
  Bind(library, "posix_memalign", own_posix_memalign);
  DeriveAlignedFunctions(AllocateAligned);
  if (ThisHost().profiling) InterposeOwnCalls(object);
  identity.name = "jemalloc";
  identity.controls = JemallocControls(library);
  return true;
}

}  // namespace heldmem
