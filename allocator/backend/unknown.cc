// An allocator that we do not know may build calloc or realloc on the public
// malloc, which is ours. The inner call must not count the block again.

#include "allocator/backend/adapters.h"
#include "allocator/profile/sampler.h"

namespace heldmem {
namespace {

constinit Backend next = {};

template <auto kMember, typename... Args>
auto CallUncounted(Args... args) {
  const SamplingPause pause;
  return (next.*kMember)(args...);
}

}  // namespace

void AdoptUnknown(const link_map& object, BackendIdentity& identity) {
  next = NextDefinitions();
  backend = {
      CallUncounted<&Backend::malloc>,
      next.free,
      CallUncounted<&Backend::calloc>,
      CallUncounted<&Backend::realloc>,
      CallUncounted<&Backend::memalign>,
      CallUncounted<&Backend::aligned_alloc>,
      CallUncounted<&Backend::posix_memalign>,
      CallUncounted<&Backend::valloc>,
      CallUncounted<&Backend::pvalloc>,
      next.usable_size,
  };
  identity.name = BaseName(object.l_name);
  identity.replaces_libc_aliases = false;
}

}  // namespace heldmem
