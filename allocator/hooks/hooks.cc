#include "allocator/hooks/hooks.h"

#include "allocator/host/placement.h"
#include "platform/loader/loaded_object.h"
#include "platform/loader/relink.h"

namespace heldmem {

constinit void* internal::next[std::size(kLibcHooks)];
constinit void* internal::relinked[std::size(kBackendHooks)];

namespace {

// From `first` up to `end`, in one pass, since an object is slow to open.
void BindMissing(const link_map* first, const link_map* end) {
  for (const link_map* map = first; map != end; map = map->l_next) {
    const LoadedObject object(*map);
    for (size_t i = 0; i < std::size(kLibcHooks); ++i) {
      if (internal::next[i] == nullptr) {
        internal::next[i] = object.FindAddress(kLibcHooks[i]);
      }
    }
  }
}

// Makes the loader, and us, pass over its definitions of what we export.
[[gnu::noinline]] void Withdraw(const link_map& object) {
  Redirect redirects[std::size(kLibcHooks) + std::size(kOperatorHooks)] = {};
  Redirect* redirect = redirects;
  for (const std::string_view name : kLibcHooks) redirect++->name = name;
  for (const std::string_view name : kOperatorHooks) redirect++->name = name;
  RedirectExports(object, redirects);
}

}  // namespace

void BindLibcHooks() {
  for (const link_map* object : ThisPlacement().bypassed()) Withdraw(*object);
  const link_map* own = OwnObject();
  // Behind libc, our own dependencies are not what the program calls.
  if (ThisPlacement().obstacle == Obstacle::kNotPreloaded) {
    BindMissing(FirstInNamespace(own), own);
  }
  BindMissing(own->l_next, nullptr);
}

void StepOutOfCalls() {
  const link_map& own = *OwnObject();
  Redirect redirects[std::size(kLibcHooks) + std::size(kOperatorHooks)];
  Redirect* redirect = redirects;
  for (size_t i = 0; i < std::size(kLibcHooks); ++i) {
    *redirect++ = {kLibcHooks[i], internal::next[i]};
  }
  for (const std::string_view name : kOperatorHooks) {
    *redirect++ = {name, FindNextDefinition(name).address};
  }
  for (const link_map* user = FirstInNamespace(&own); user != nullptr;
       user = user->l_next) {
    RebindReferences(*user, own, redirects);
  }
  Withdraw(own);
}

void RelinkHooks(const link_map& backend,
                 std::initializer_list<Replacement> replacements) {
  const LoadedObject object(backend);
  Redirect redirects[std::size(kBackendHooks)];
  size_t count = 0;
  for (const auto& [hook, function] : replacements) {
    internal::relinked[hook.index] = object.FindAddress(hook.name());
    redirects[count++] = {hook.name(), function};
  }
  Interpose(backend, {redirects, count});
}

}  // namespace heldmem
