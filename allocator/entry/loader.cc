// The dynamic loader's calls. dlopen is not among them: it searches the RUNPATH
// of whoever calls it.

#include <dlfcn.h>

#include "allocator/bootstrap.h"
#include "allocator/entry/entry.h"
#include "allocator/entry/export.h"
#include "allocator/profile/tracking.h"
#include "unwind/java/jvm.h"
#include "unwind/loaded_object.h"

// dlsym finds RTLD_NEXT from its return address, so ours must end in a jump.
asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, @function
dlsym:
  .cfi_startproc
  push %rdi
  .cfi_adjust_cfa_offset 8
  push %rsi
  .cfi_adjust_cfa_offset 8
  push %rdx
  .cfi_adjust_cfa_offset 8
  call heldmem_before_dlsym
  pop %rdx
  .cfi_adjust_cfa_offset -8
  pop %rsi
  .cfi_adjust_cfa_offset -8
  pop %rdi
  .cfi_adjust_cfa_offset -8
  jmp *%rax
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");

namespace heldmem {
namespace {

using DlsymFunction = void*(void* handle, const char* name);

struct {
  DlsymFunction* dlsym;
  int (*dlclose)(void* handle);
} next;

}  // namespace

void BindLoaderFunctions() {
  BindToNext("dlsym", next.dlsym);
  BindToNext("dlclose", next.dlclose);
}

extern "C" {

// Returns the function to jump to.
[[gnu::used]] DlsymFunction* heldmem_before_dlsym(void* handle,
                                                  const char* name) {
  Bootstrap();
  NoticeJvmLookup(handle, name, next.dlsym);
  return next.dlsym;
}

HELDMEM_EXPORT int dlclose(void* handle) noexcept {
  Bootstrap();
  // In glibc, a handle is the object's link_map.
  code_map.KeepNames(static_cast<const link_map*>(handle));
  return next.dlclose(handle);
}

}  // extern "C"

}  // namespace heldmem
