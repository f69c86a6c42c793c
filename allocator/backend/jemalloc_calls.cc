// jemalloc's own functions. A program may free with sdallocx what it got from
// malloc, and may free a whole arena through mallctl.

#include <algorithm>
#include <string_view>

#include "allocator/backend/adapters.h"
#include "allocator/backend/own_calls.h"
#include "allocator/hooks/hooks.h"
#include "allocator/profile/sampler.h"
#include "allocator/profile/tracking.h"

namespace heldmem {
namespace {

// These are set once, before any hook is in place.
BlockSource jemalloc_source = BlockSource::kBackend;
int (*name_to_path)(const char* name, size_t* path, size_t* length);

bool Sampled(size_t size) {
  return ReachesSamplePoint(size) && TakeSamplePoint(size);
}

void* Mallocx(size_t size, int flags) {
  if (!Sampled(size)) {
    return Original<decltype(Mallocx)>("mallocx")(size, flags);
  }
  void* block = Original<decltype(Mallocx)>("mallocx")(size, flags);
  if (block != nullptr) RecordBlock(block, size, jemalloc_source);
  return block;
}

void* Rallocx(void* block, size_t size, int flags) {
  const bool sampled = Sampled(size);
  const BlockMove move(block);
  void* moved = Original<decltype(Rallocx)>("rallocx")(block, size, flags);
  if (moved == nullptr) {
    move.Failed();
  } else {
    move.Done(moved, size, sampled, jemalloc_source);
  }
  return moved;
}

// Resizes in place, and returns the size that the block has then.
size_t Xallocx(void* block, size_t size, size_t extra, int flags) {
  const size_t result =
      Original<decltype(Xallocx)>("xallocx")(block, size, extra, flags);
  if (result >= size) {
    const size_t held = size + std::min(extra, result - size);
    BlockMove(block).Done(block, held, Sampled(held), jemalloc_source);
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

int Mallctl(const char* name, void* out, size_t* out_size, void* in,
            size_t in_size);
int MallctlByPath(const size_t* path, size_t length, void* out,
                  size_t* out_size, void* in, size_t in_size);

// A name of mallctl's, as numbers.
struct ControlPath {
  explicit ControlPath(const char* name) {
    if (name_to_path(name, steps, &length) != 0) length = 0;
  }

  size_t steps[3] = {};
  size_t length = std::size(steps);
};

struct DoomedArena {
  size_t index;
  ControlPath lookup{"arenas.lookup"};
};

// Before 5.1 jemalloc cannot say, and it is better to show too little.
bool IsInArena(const LiveBlock& block, void* argument) {
  const auto& [index, lookup] = *static_cast<DoomedArena*>(argument);
  if (block.source != jemalloc_source) return false;
  uintptr_t address = block.address;
  unsigned arena = 0;
  size_t size = sizeof arena;
  return lookup.length == 0 ||
         (Original<decltype(MallctlByPath)>("mallctlbymib")(
              lookup.steps, lookup.length, &arena, &size, &address,
              sizeof address) == 0 &&
          arena == index);
}

void ForgetArenaIfEnded(const size_t* path, size_t length) {
  for (const char* name : {"arena.0.reset", "arena.0.destroy"}) {
    const ControlPath ending(name);
    if (length != 3 || ending.length != 3 || path[0] != ending.steps[0] ||
        path[2] != ending.steps[2]) {
      continue;
    }
    // jemalloc refuses for the arenas that it made by itself.
    unsigned automatic = 0;
    size_t size = sizeof automatic;
    Original<decltype(Mallctl)>("mallctl")("opt.narenas", &automatic, &size,
                                           nullptr, 0);
    if (path[1] < automatic) return;
    DoomedArena arena = {path[1]};
    heap_profile.ForgetIf(IsInArena, &arena);
  }
}

int Mallctl(const char* name, void* out, size_t* out_size, void* in,
            size_t in_size) {
  if (out == nullptr && in == nullptr && name != nullptr) {
    const ControlPath path(name);
    ForgetArenaIfEnded(path.steps, path.length);
  }
  return Original<decltype(Mallctl)>("mallctl")(name, out, out_size, in,
                                                in_size);
}

int MallctlByPath(const size_t* path, size_t length, void* out,
                  size_t* out_size, void* in, size_t in_size) {
  if (out == nullptr && in == nullptr) ForgetArenaIfEnded(path, length);
  return Original<decltype(MallctlByPath)>("mallctlbymib")(
      path, length, out, out_size, in, in_size);
}

}  // namespace

// Other allocators imitate a few of jemalloc's calls, but not all of these.
bool IsJemalloc(const link_map& object) {
  const LoadedObject library(object);
  for (const char* name : {"mallctl", "mallctlbymib", "mallctlnametomib",
                           "mallocx", "malloc_conf", "malloc_message"}) {
    if (library.FindSymbol(name) == nullptr) return false;
  }
  return true;
}

void InterposeJemallocCalls(const link_map& object, BlockSource source) {
  jemalloc_source = source;
  Bind(LoadedObject(object), "mallctlnametomib", name_to_path);
  RelinkHooks(object, {{"mallocx", Mallocx},
                       {"rallocx", Rallocx},
                       {"xallocx", Xallocx},
                       {"dallocx", Dallocx},
                       {"sdallocx", Sdallocx},
                       {"mallctl", Mallctl},
                       {"mallctlbymib", MallctlByPath}});
}

}  // namespace heldmem
