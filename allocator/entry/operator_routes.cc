#include "allocator/entry/operator_routes.h"

#include <link.h>

#include <algorithm>
#include <span>

#include "allocator/backend/backend.h"
#include "allocator/hooks/hooks.h"
#include "allocator/profile/sampler.h"
#include "base/text.h"
#include "platform/loader/loaded_object.h"
#include "platform/loader/relink.h"

namespace heldmem {
namespace {

constexpr size_t kForms = std::size(kOperatorHooks);

constinit void* forwarded[kForms] = {};
constinit void* backends_own[kForms] = {};  // Those that we hide.

bool IsCxxRuntime(std::string_view path) {
  const std::string_view name = BaseName(path);
  return name.starts_with("libstdc++") || name.starts_with("libc++");
}

void WithdrawOperators() {
  Redirect redirects[kForms];
  for (size_t form = 0; form < kForms; ++form) {
    redirects[form] = {kOperatorHooks[form], nullptr};
  }
  RedirectExports(*OwnObject(), redirects);
}

struct RuntimeSearch {
  std::string_view name;
  void* best = nullptr;
  int best_rank = 0;
};

int ConsiderObject(dl_phdr_info* info, size_t /*size*/, void* argument) {
  RuntimeSearch& search = *static_cast<RuntimeSearch*>(argument);
  const std::span headers(info->dlpi_phdr, info->dlpi_phnum);
  const auto header =
      std::ranges::find(headers, PT_DYNAMIC, &Elf64_Phdr::p_type);
  if (header == headers.end()) return 0;
  const auto* dynamic =
      reinterpret_cast<const Elf64_Dyn*>(info->dlpi_addr + header->p_vaddr);
  if (dynamic == _DYNAMIC) return 0;
  const link_map* allocator = ThisBackend().object;
  // A library that has the runtime linked into it is second best.
  const int rank = IsCxxRuntime(info->dlpi_name)                        ? 3
                   : allocator == nullptr || dynamic != allocator->l_ld ? 2
                                                                        : 1;
  void* found = LoadedObject(info->dlpi_addr, dynamic).FindAddress(search.name);
  if (found != nullptr && rank > search.best_rank) {
    search.best = found;
    search.best_rank = rank;
  }
  return 0;
}

}  // namespace

void RouteOperators() {
  const link_map* own = OwnObject();
  bool defined_elsewhere = false;
  bool replaced = ThisBackend().shadowed_by != nullptr;
  bool behind_us = false;
  for (const link_map* map = MainObject(); map != nullptr; map = map->l_next) {
    if (map == own) {
      behind_us = true;
      continue;
    }
    const LoadedObject object(*map);
    for (size_t form = 0; form < kForms; ++form) {
      void* found = object.FindAddress(kOperatorHooks[form]);
      if (found == nullptr) continue;
      defined_elsewhere = true;
      // A definition behind the runtime's would not be used without us either.
      if (forwarded[form] != nullptr) continue;
      if (map == ThisBackend().object) {
        backends_own[form] = found;
        continue;
      }
      replaced |= !IsCxxRuntime(map->l_name);
      if (behind_us) forwarded[form] = found;
    }
  }
  // The runtime's forms call each other as the standard says, and then malloc.
  if (!replaced) std::ranges::fill(forwarded, nullptr);
  // In a C program, a plugin loaded later would get its own operators or its
  // own runtime's, and so it still should.
  if (!defined_elsewhere) WithdrawOperators();
}

// The runtime's forms call malloc, and so come to us anyway.
void ListOperatorDiversions() {
  bool has_runtime = false;
  for (const link_map* map = MainObject(); map != nullptr; map = map->l_next) {
    has_runtime |= IsCxxRuntime(map->l_name);
  }
  const auto is_replaced = [](std::string_view name) {
    const link_map* definer = FindNextDefinition(name).object;
    return definer != nullptr && definer != ThisBackend().object &&
           !IsCxxRuntime(definer->l_name);
  };
  if (!has_runtime || std::ranges::any_of(kOperatorHooks, is_replaced)) return;
  for (size_t form = 0; form < kForms; ++form) {
    const Definition hidden = FindNextDefinition(kOperatorHooks[form]);
    if (hidden.object != ThisBackend().object) continue;
    backends_own[form] = hidden.address;
    ListDiversion(kOperatorHooks[form], hidden);
  }
}

void PassToNextOperators() {
  for (size_t form = 0; form < kForms; ++form) {
    forwarded[form] = FindNextDefinition(kOperatorHooks[form]).address;
  }
}

void* ForwardedOperator(size_t form) { return forwarded[form]; }

void* BackendOperator(size_t form) {
  const std::string_view name = kOperatorHooks[form];
  void* own = backends_own[form];
  if (own == nullptr || !ThisBackend().has_fast_operators) return nullptr;
  // A size saves the backend a look-up. Its other forms only call C's.
  if (name == "_ZdlPvm" || name == "_ZdaPvm") return own;
  if (name != "_Znwm" && name != "_Znam") return nullptr;
  // Before jemalloc 5.3, these do too.
  const SamplingPause pause;
  backend.free(reinterpret_cast<void* (*)(size_t)>(own)(1));
  return pause.saw_allocation() ? nullptr : own;
}

void* RuntimeOperator(size_t form) {
  RuntimeSearch search = {.name = kOperatorHooks[form]};
  dl_iterate_phdr(ConsiderObject, &search);
  return search.best;
}

}  // namespace heldmem
