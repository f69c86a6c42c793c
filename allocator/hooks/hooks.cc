#include "allocator/hooks/hooks.h"

#include <algorithm>
#include <utility>

#include "allocator/host/placement.h"
#include "platform/loader/launch.h"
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

struct Diversions {
  void Add(std::string_view name, Definition hidden, void* ours,
           const link_map* spared) {
    // An IFUNC's symbol is not its address, and an executable's own is its
    // business.
    if (hidden.object == nullptr || hidden.object == MainObject() ||
        ELF64_ST_TYPE(LoadedObject(*hidden.object).FindSymbol(name)->st_info) ==
            STT_GNU_IFUNC) {
      return;
    }
    const bool is_often_copied = name == "malloc" || name == "calloc" ||
                                 name == "realloc" || name == "free";
    swaps[count++] = {name,
                      reinterpret_cast<uintptr_t>(hidden.address),
                      reinterpret_cast<uintptr_t>(ours),
                      spared,
                      hidden.object,
                      is_often_copied};
  }

  Swap swaps[std::size(kLibcHooks) + std::size(kOperatorHooks) +
             std::size(kBackendHooks)] = {};
  size_t count = 0;
  bool lead_to_us = true;  // Whether each `to` is ours.
};
constinit Diversions diversions;  // The loader's lock guards it.

}  // namespace

void ListDiversion(std::string_view name, Definition hidden) {
  diversions.Add(name, hidden, LoadedObject(*OwnObject()).FindAddress(name),
                 nullptr);
}

void ListLibcDiversions(const link_map& backend) {
  constexpr size_t kMallocFamily = LibcHook("mmap").index;
  for (size_t i = 0; i < std::size(kLibcHooks); ++i) {
    const Definition hidden = FindNextDefinition(kLibcHooks[i]);
    if (i >= kMallocFamily || hidden.object == &backend) {
      ListDiversion(kLibcHooks[i], hidden);
    }
  }
}

void Divert(bool to_us) {
  const std::span<Swap> swaps(diversions.swaps, diversions.count);
  if (std::exchange(diversions.lead_to_us, to_us) != to_us) {
    for (Swap& swap : swaps) std::swap(swap.from, swap.to);
  }
  // First, so that no reference is bound the old way after it was passed.
  std::ranges::sort(swaps, {}, &Swap::definer);
  for (std::span<const Swap> rest = swaps; !rest.empty();) {
    Redirect redirects[std::size(diversions.swaps)];
    size_t count = 0;
    for (; count < rest.size() && rest[count].definer == rest[0].definer;
         ++count) {
      redirects[count] = {rest[count].name,
                          reinterpret_cast<void*>(rest[count].to)};
    }
    RedirectExports(*rest[0].definer, {redirects, count});
    rest = rest.subspan(count);
  }
  std::ranges::sort(swaps, {}, &Swap::from);
  for (const link_map* user = MainObject(); user != nullptr;
       user = user->l_next) {
    SwapReferences(*user, swaps);
  }
}

void BindLibcHooks() {
  for (const link_map* object : ThisPlacement().bypassed()) Withdraw(*object);
  const link_map* own = OwnObject();
  if (ThisLaunch().is_attached) return BindMissing(MainObject(), own);
  // Behind libc, our own dependencies are not what the program calls.
  if (ThisPlacement().obstacle == Obstacle::kNotPreloaded) {
    BindMissing(FirstInNamespace(own), own);
  }
  BindMissing(own->l_next, nullptr);
  // musl has one name where glibc has a second for large files.
  for (size_t i = 1; i < std::size(kLibcHooks); ++i) {
    if (internal::next[i] == nullptr && kLibcHooks[i].ends_with("64")) {
      internal::next[i] = internal::next[i - 1];
    }
  }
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
  if (!ThisLaunch().is_attached) return Interpose(backend, {redirects, count});
  BindToItself(backend, {redirects, count});
  for (const auto& [name, ours] : std::span(redirects, count)) {
    const Definition hidden = FindNextDefinition(name);
    if (hidden.object == &backend) diversions.Add(name, hidden, ours, &backend);
  }
}

}  // namespace heldmem
