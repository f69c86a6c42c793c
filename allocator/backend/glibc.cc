#include <gnu/libc-version.h>

#include "allocator/backend/adapters.h"

namespace heldmem {

bool AdoptGlibc(const link_map& object, BackendIdentity& identity) {
  if (LoadedObject(object).FindSymbol("gnu_get_libc_version") == nullptr) {
    return false;
  }
  backend = NextDefinitions();
  identity.name = "glibc";
  identity.version.Append(gnu_get_libc_version());
  return true;
}

}  // namespace heldmem
