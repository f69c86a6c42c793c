// The functions behind the hooks. Each is found once, before there is a second
// thread, and never changes.

#ifndef ALLOCATOR_HOOKS_HOOKS_H_
#define ALLOCATOR_HOOKS_HOOKS_H_

#include <link.h>

#include <initializer_list>
#include <iterator>
#include <string_view>

#include "allocator/hooks/hook_table.h"
#include "allocator/host/bootstrap.h"
#include "platform/loader/loaded_object.h"

// Marks the definition of an exported hook.
#define HELDMEM_EXPORT [[gnu::visibility("default")]]

// The libc function that our `function` hides.
#define HELDMEM_NEXT(function) ::heldmem::Next<decltype(function)>(#function)

namespace heldmem {

namespace internal {
#pragma GCC visibility push(hidden)
extern constinit void* next[std::size(kLibcHooks)];
extern constinit void* relinked[std::size(kBackendHooks)];
#pragma GCC visibility pop
}  // namespace internal

// The definition that ours hides, or null. It starts the library if need be.
template <typename Function>
[[gnu::always_inline]] inline Function* Next(LibcHook hook) {
  Bootstrap();
  return reinterpret_cast<Function*>(internal::next[hook.index]);
}

// The backend's own definition of a name that was relinked.
template <typename Function>
[[gnu::always_inline]] inline Function* Original(BackendHook hook) {
  return reinterpret_cast<Function*>(internal::relinked[hook.index]);
}

void BindLibcHooks();

// Makes every object call what it would call without us. Only pointers that
// were copied earlier, as the loader's own are, still lead here.
void StepOutOfCalls();

struct Replacement {
  template <typename Function>
  Replacement(BackendHook row, Function* ours)
      : hook(row), function(reinterpret_cast<void*>(ours)) {}

  BackendHook hook;
  void* function;
};

// Makes every object call the replacements in place of `backend`'s functions.
// Where we are attached, it only lists them for Divert.
void RelinkHooks(const link_map& backend,
                 std::initializer_list<Replacement> replacements);

// Where we are attached, nothing calls our exports by itself. This lists one,
// to stand in for `hidden`.
void ListDiversion(std::string_view name, Definition hidden);

// Lists those of libc's kind. The malloc family counts only where it is
// `backend`'s, which then gets every block that it got before.
void ListLibcDiversions(const link_map& backend);

// Has every object, and those that are loaded later, call what is listed; or
// undoes that. Needs the loader's lock.
void Divert(bool to_us);

}  // namespace heldmem

#endif  // ALLOCATOR_HOOKS_HOOKS_H_
