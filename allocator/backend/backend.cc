#include "allocator/backend/backend.h"

#include <malloc.h>
#include <stdlib.h>

#include "allocator/backend/adapters.h"
#include "allocator/backend/own_calls.h"
#include "allocator/hooks/hooks.h"
#include "allocator/host/bootstrap.h"
#include "allocator/host/host.h"
#include "allocator/host/placement.h"
#include "platform/loader/elf_image.h"
#include "platform/loader/launch.h"

namespace heldmem {
namespace {

constinit BackendIdentity identity;

template <auto kMember, typename... Args>
auto StartAndRetry(Args... args) {
  Bootstrap();
  return (backend.*kMember)(args...);
}

// Before 2.34, glibc's malloc calls through variables, which jemalloc defines
// too so as to lead it back to the public malloc.
void RestoreLibcMalloc(const link_map& allocator, const link_map& libc) {
  for (const std::string_view name :
       {"__malloc_hook", "__free_hook", "__realloc_hook", "__memalign_hook"}) {
    auto* used = static_cast<void**>(LoadedObject(allocator).FindAddress(name));
    auto* own = static_cast<void**>(LoadedObject(libc).FindAddress(name));
    if (used != nullptr && own != nullptr) *used = *own;
  }
}

// A program may link an allocator for its own functions alone.
void InterposeGuests() {
  // One that a running program has opened may be closed again.
  if (!ThisHost().profiling || ThisPlacement().audited_allocator != nullptr ||
      ThisLaunch().is_attached) {
    return;
  }
  const link_map* mimalloc = FindNextDefinition("mi_malloc").object;
  if (mimalloc != nullptr && identity.name != "mimalloc") {
    InterposeMimallocCalls(*mimalloc, BlockSource::kGuestMimalloc);
    identity.has_guest = true;
  }
  const link_map* jemalloc = FindNextDefinition("mallocx").object;
  if (jemalloc != nullptr && identity.name != "jemalloc" &&
      IsJemalloc(*jemalloc)) {
    InterposeJemallocCalls(*jemalloc, BlockSource::kGuestJemalloc);
    identity.has_guest = true;
  }
}

}  // namespace

alignas(64) constinit Backend backend = {
    StartAndRetry<&Backend::malloc>,
    StartAndRetry<&Backend::free>,
    StartAndRetry<&Backend::calloc>,
    StartAndRetry<&Backend::realloc>,
    StartAndRetry<&Backend::memalign>,
    StartAndRetry<&Backend::aligned_alloc>,
    StartAndRetry<&Backend::posix_memalign>,
    StartAndRetry<&Backend::valloc>,
    StartAndRetry<&Backend::pvalloc>,
    StartAndRetry<&Backend::usable_size>,
};

const BackendIdentity& ThisBackend() { return identity; }

Backend NextDefinitions() {
  return {HELDMEM_NEXT(malloc),         HELDMEM_NEXT(free),
          HELDMEM_NEXT(calloc),         HELDMEM_NEXT(realloc),
          HELDMEM_NEXT(memalign),       HELDMEM_NEXT(aligned_alloc),
          HELDMEM_NEXT(posix_memalign), HELDMEM_NEXT(valloc),
          HELDMEM_NEXT(pvalloc),        HELDMEM_NEXT(malloc_usable_size)};
}

void SetObject(const link_map& object, BackendIdentity& chosen) {
  chosen.object = &object;
  if (const std::optional<ElfLayout> layout = ReadLoadedLayout(object)) {
    chosen.code = {object.l_addr + layout->code.start,
                   object.l_addr + layout->code.end};
  }
}

void PassToNextAllocator() {
  backend = NextDefinitions();
  identity.replaces_libc_aliases = false;
}

void ChooseBackend() {
  if (!ThisLaunch().is_attached) {
    identity.shadowed_by =
        FindDefinition("malloc", MainObject(), OwnObject()).object;
  }
  const link_map& object = *FindNextDefinition("malloc").object;
  SetObject(object, identity);
  if (const link_map* unusable = ThisPlacement().audited_allocator) {
    RestoreLibcMalloc(*unusable, object);
  } else if (AdoptMimalloc(object, identity)) {
    return InterposeGuests();
  }
  for (const auto adopt : {AdoptJemalloc, AdoptGlibc, AdoptMusl}) {
    if (adopt(object, identity)) return InterposeGuests();
  }
  // It may be built on another, whose blocks would then count twice.
  AdoptUnknown(object, identity);
}

}  // namespace heldmem
