#include "allocator/backend/backend.h"

#include "allocator/backend/adapters.h"
#include "allocator/bootstrap.h"
#include "unwind/elf_image.h"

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
  Backend next = {};
  BindToNext("malloc", next.malloc);
  BindToNext("free", next.free);
  BindToNext("calloc", next.calloc);
  BindToNext("realloc", next.realloc);
  BindToNext("memalign", next.memalign);
  BindToNext("aligned_alloc", next.aligned_alloc);
  BindToNext("posix_memalign", next.posix_memalign);
  BindToNext("valloc", next.valloc);
  BindToNext("pvalloc", next.pvalloc);
  BindToNext("malloc_usable_size", next.usable_size);
  return next;
}

void SetObject(const link_map& object, BackendIdentity& chosen) {
  chosen.object = &object;
  if (const std::optional<ElfLayout> layout = ReadLoadedLayout(object)) {
    chosen.code = {object.l_addr + layout->code.start,
                   object.l_addr + layout->code.end};
  }
}

void ChooseBackend(std::string_view preload, bool profiling) {
  identity.shadowed_by =
      FindDefinition("malloc", MainObject(), OwnObject()).object;
  const link_map& object = *FindNextDefinition("malloc").object;
  SetObject(object, identity);
  if (!AdoptMimalloc(object, preload, identity, profiling) &&
      !AdoptJemalloc(object, identity, profiling) &&
      !AdoptGlibc(object, identity)) {
    AdoptUnknown(object, identity);
  }
}

}  // namespace heldmem
