// Decides where each form of operator new and delete leads.
//
// jemalloc and mimalloc define these without calling malloc, so we must define
// them too. That must not hide a program's own replacements, or change how the
// forms that it leaves alone call the ones that it replaces.

#ifndef HELDMEM_ALLOCATOR_ENTRY_OPERATOR_ROUTES_H_
#define HELDMEM_ALLOCATOR_ENTRY_OPERATOR_ROUTES_H_

#include <cstddef>
#include <string_view>

namespace heldmem {

inline constexpr std::string_view kOperatorNames[] = {
    "_Znwm",
    "_Znam",
    "_ZnwmRKSt9nothrow_t",
    "_ZnamRKSt9nothrow_t",
    "_ZnwmSt11align_val_t",
    "_ZnamSt11align_val_t",
    "_ZnwmSt11align_val_tRKSt9nothrow_t",
    "_ZnamSt11align_val_tRKSt9nothrow_t",
    "_ZdlPv",
    "_ZdaPv",
    "_ZdlPvm",
    "_ZdaPvm",
    "_ZdlPvRKSt9nothrow_t",
    "_ZdaPvRKSt9nothrow_t",
    "_ZdlPvSt11align_val_t",
    "_ZdaPvSt11align_val_t",
    "_ZdlPvmSt11align_val_t",
    "_ZdaPvmSt11align_val_t",
    "_ZdlPvSt11align_val_tRKSt9nothrow_t",
    "_ZdaPvSt11align_val_tRKSt9nothrow_t",
};

// An index into kOperatorNames. An unknown name does not compile.
consteval size_t FormOf(std::string_view name) {
  size_t form = 0;
  while (kOperatorNames[form] != name) ++form;
  return form;
}

// The definition to pass the call on to, or null to use the backend directly.
void* ForwardedOperator(size_t form);

// A definition that can run the new-handler and throw std::bad_alloc, which we
// cannot do without the C++ runtime; or null. Allocates nothing.
void* RuntimeOperator(size_t form);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_ENTRY_OPERATOR_ROUTES_H_
