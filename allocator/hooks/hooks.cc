#include "allocator/hooks/hooks.h"

#include "platform/loader/loaded_object.h"
#include "platform/loader/relink.h"

namespace heldmem {

void* internal::next[std::size(kLibcHooks)];
void* internal::relinked[std::size(kBackendHooks)];

void BindLibcHooks() {
  for (const link_map* map = OwnObject()->l_next; map != nullptr;
       map = map->l_next) {
    const LoadedObject object(*map);
    for (size_t i = 0; i < std::size(kLibcHooks); ++i) {
      if (internal::next[i] == nullptr) {
        internal::next[i] = object.FindAddress(kLibcHooks[i]);
      }
    }
  }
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
