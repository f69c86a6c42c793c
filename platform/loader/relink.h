// Changes what the dynamic loader binds a name to, in this process alone. For
// names that must be interposed in some processes and absent from others, which
// a fixed list of exports cannot express.

#ifndef HELDMEM_PLATFORM_LOADER_RELINK_H_
#define HELDMEM_PLATFORM_LOADER_RELINK_H_

#include <link.h>

#include <span>
#include <string_view>

namespace heldmem {

struct Redirect {
  std::string_view name;
  // Null makes the loader pass over the definition from now on, and leaves the
  // references that it has bound.
  void* target;
};

// Makes later lookups that would find `owner`'s definitions find the targets.
void RedirectExports(const link_map& owner,
                     std::span<const Redirect> redirects);

// Changes the references in `user` that are already bound to `owner`.
void RebindReferences(const link_map& user, const link_map& owner,
                      std::span<const Redirect> redirects);

// Both, for every loaded object but `owner`, whose calls to itself stay with it
// even if they are bound lazily. Call before other threads exist.
void Interpose(const link_map& owner, std::span<const Redirect> redirects);

// Binds `owner`'s references to its own definitions now, as the loader would.
void BindToItself(const link_map& owner, std::span<const Redirect> redirects);

struct Swap {
  std::string_view name;
  uintptr_t from, to;
  const link_map* spared;  // It keeps its own references.
  // Also where an object but us and the definer has copied it into a variable.
  const link_map* definer;
  bool covers_copies;
};

// Changes the references in `user`, while threads run. The loader must be done
// with it. `swaps` are in order of `from`.
void SwapReferences(const link_map& user, std::span<const Swap> swaps);

// These change one word of `user`, or code that no thread is running, if the
// system allows.
void Rebind(const link_map& user, void*& slot, void* address);
void OverwriteCode(const link_map& object, char* at,
                   std::span<const char> code);

}  // namespace heldmem

#endif  // HELDMEM_PLATFORM_LOADER_RELINK_H_
