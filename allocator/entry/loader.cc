// The dynamic loader's calls. dlopen is not among them: it searches the RUNPATH
// of whoever calls it.

#include <dlfcn.h>

#include "allocator/hooks/hooks.h"
#include "allocator/profile/tracking.h"
#include "unwind/runtimes/runtimes.h"

// dlsym finds RTLD_NEXT from its return address, so ours must end in a jump.
HELDMEM_ROUTED_FUNCTION(dlsym, heldmem_route_dlsym);

namespace heldmem {
extern "C" {

[[gnu::used]] DlsymFunction* heldmem_route_dlsym(void* handle,
                                                 const char* name) {
  DlsymFunction* next = HELDMEM_NEXT(dlsym);
  NoticeLookup(handle, name, next);
  return next;
}

HELDMEM_EXPORT int dlclose(void* handle) noexcept {
  // A handle is the object's link_map.
  code_map.KeepNames(static_cast<const link_map*>(handle));
  return HELDMEM_NEXT(dlclose)(handle);
}

}  // extern "C"
}  // namespace heldmem
