// The dynamic loader's calls. dlopen is not among them: it searches the RUNPATH
// of whoever calls it.

#include <dlfcn.h>
#include <link.h>

#include "allocator/hooks/hooks.h"
#include "allocator/profile/tracking.h"
#include "allocator/python/arrow.h"
#include "unwind/runtimes/runtimes.h"

// dlsym finds RTLD_NEXT from its return address, so ours must end in a jump.
HELDMEM_ROUTED_FUNCTION(dlsym, heldmem_route_dlsym);
// Likewise for its caller's namespace. Ours only makes the library start before
// AddressSanitizer looks at the list: see host/placement.h.
HELDMEM_ROUTED_FUNCTION(dl_iterate_phdr, heldmem_route_dl_iterate_phdr);

namespace heldmem {
extern "C" {

[[gnu::used]] DlsymFunction* heldmem_route_dlsym(void* handle,
                                                 const char* name) {
  DlsymFunction* next = HELDMEM_NEXT(dlsym);
  NoticeLookup(handle, name, next);
  NoticeArrow(handle, name, next);
  return next;
}

[[gnu::used]] auto heldmem_route_dl_iterate_phdr() {
  return HELDMEM_NEXT(dl_iterate_phdr);
}

HELDMEM_EXPORT int dlclose(void* handle) noexcept {
  // A handle is the object's link_map.
  code_map.KeepNames(static_cast<const link_map*>(handle));
  const auto next = HELDMEM_NEXT(dlclose);
  NoticeClose(/*is_done=*/false);
  const int result = next(handle);
  NoticeClose(/*is_done=*/true);
  return result;
}

}  // extern "C"
}  // namespace heldmem
