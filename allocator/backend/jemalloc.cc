// A program that links jemalloc may free with sdallocx what it got from malloc.
// We cannot export such names: libraries test for them to learn whether
// jemalloc is there. So they are taken over at run time, and only when it is.

#include <algorithm>

#include "allocator/backend/adapters.h"
#include "allocator/backend/jemalloc_statistics.h"
#include "allocator/profile/sampler.h"
#include "allocator/profile/tracking.h"
#include "unwind/relink.h"

namespace heldmem {
namespace {

struct {
  int (*posix_memalign)(void** block, size_t alignment, size_t size);
  void* (*mallocx)(size_t size, int flags);
  void* (*rallocx)(void* block, size_t size, int flags);
  size_t (*xallocx)(void* block, size_t size, size_t extra, int flags);
  void (*dallocx)(void* block, int flags);
  void (*sdallocx)(void* block, size_t size, int flags);
} real;

bool Sampled(size_t size) {
  return ReachesSamplePoint(size) && TakeSamplePoint(size);
}

void* Mallocx(size_t size, int flags) {
  if (!Sampled(size)) return real.mallocx(size, flags);
  void* block = real.mallocx(size, flags);
  if (block != nullptr) RecordBlock(block, size);
  return block;
}

void* Rallocx(void* block, size_t size, int flags) {
  const bool sampled = Sampled(size);
  const BlockMove move(block);
  void* moved = real.rallocx(block, size, flags);
  if (moved == nullptr) {
    move.Failed();
  } else {
    move.Done(moved, size, sampled);
  }
  return moved;
}

// Resizes in place, and returns the size that the block has then.
size_t Xallocx(void* block, size_t size, size_t extra, int flags) {
  const size_t result = real.xallocx(block, size, extra, flags);
  if (result >= size) {
    const size_t held = size + std::min(extra, result - size);
    BlockMove(block).Done(block, held, Sampled(held));
  }
  return result;
}

void Dallocx(void* block, int flags) {
  if (MayBeRecorded(block)) ForgetBlock(block);
  real.dallocx(block, flags);
}

void Sdallocx(void* block, size_t size, int flags) {
  if (MayBeRecorded(block)) ForgetBlock(block);
  real.sdallocx(block, size, flags);
}

void* AllocateAligned(size_t alignment, size_t size) {
  void* block = nullptr;
  return real.posix_memalign(&block, alignment, size) == 0 ? block : nullptr;
}

void InterposeOwnCalls(const link_map& object) {
  const LoadedObject library(object);
  Bind(library, "mallocx", real.mallocx);
  Bind(library, "rallocx", real.rallocx);
  Bind(library, "xallocx", real.xallocx);
  Bind(library, "dallocx", real.dallocx);
  Bind(library, "sdallocx", real.sdallocx);
  const Redirect redirects[] = {
      {"mallocx", reinterpret_cast<void*>(Mallocx)},
      {"rallocx", reinterpret_cast<void*>(Rallocx)},
      {"xallocx", reinterpret_cast<void*>(Xallocx)},
      {"dallocx", reinterpret_cast<void*>(Dallocx)},
      {"sdallocx", reinterpret_cast<void*>(Sdallocx)},
  };
  Interpose(object, redirects);
}

}  // namespace

bool AdoptJemalloc(const link_map& object, BackendIdentity& identity,
                   bool profiling) {
  // Other allocators imitate a few of jemalloc's calls, but not all of these.
  const LoadedObject library(object);
  for (const char* name : {"mallctl", "mallocx", "malloc_conf",
                           "malloc_message", "posix_memalign"}) {
    if (library.FindSymbol(name) == nullptr) return false;
  }
  backend = NextDefinitions();
  Bind(library, "posix_memalign", real.posix_memalign);
  DeriveAlignedFunctions(AllocateAligned);
  if (profiling) InterposeOwnCalls(object);
  identity.name = "jemalloc";
  identity.controls = JemallocControls(library);
  return true;
}

}  // namespace heldmem
