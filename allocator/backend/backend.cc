#include "allocator/backend/backend.h"

#include <malloc.h>
#include <stdlib.h>

#include "allocator/backend/adapters.h"
#include "allocator/hooks/hooks.h"
#include "allocator/host/bootstrap.h"
#include "platform/loader/elf_image.h"

namespace heldmem {
namespace {

constinit BackendIdentity identity;

template <auto kMember, typename... Args>
auto StartAndRetry(Args... args) {
  Bootstrap();
  return (backend.*kMember)(args...);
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

void ChooseBackend() {
  identity.shadowed_by =
      FindDefinition("malloc", MainObject(), OwnObject()).object;
  const link_map& object = *FindNextDefinition("malloc").object;
  SetObject(object, identity);
  for (const auto adopt : {AdoptMimalloc, AdoptJemalloc, AdoptGlibc}) {
    if (adopt(object, identity)) return;
  }
  AdoptUnknown(object, identity);
}

}  // namespace heldmem
