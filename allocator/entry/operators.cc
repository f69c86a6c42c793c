// Every form of operator new and delete.

#include <stdlib.h>

#include <new>
#include <type_traits>

#include "allocator/entry/allocation.h"
#include "allocator/entry/operator_routes.h"
#include "allocator/hooks/hooks.h"
#include "base/log.h"

// NOLINTBEGIN(google-global-names-in-headers): it is included only by its unit.
using std::align_val_t;
using Nothrow = const std::nothrow_t&;

namespace heldmem {
namespace {

// Lets the C++ runtime try again, run the new-handler and throw through us.
template <size_t kForm, typename... Args>
[[gnu::noinline, gnu::cold]] void* OutOfMemory(size_t size, Args... args) {
  if (void* runtime = RuntimeOperator(kForm)) {
    return reinterpret_cast<void* (*)(size_t, Args...)>(runtime)(size, args...);
  }
  if ((std::is_same_v<Args, Nothrow> || ...)) return nullptr;
  LogLine("operator new failed, and no C++ runtime is loaded to throw");
  abort();
}

template <typename... Rest>
size_t AlignmentOf(align_val_t alignment, const Rest&...) {
  return static_cast<size_t>(alignment);
}

template <size_t kForm, typename... Args>
void* DirectNew(size_t size, Args... args) {
  void* block;
  if constexpr ((std::is_same_v<Args, align_val_t> || ...)) {
    block = Allocate<&Backend::memalign>(size, AlignmentOf(args...));
  } else {
    block = Allocate<&Backend::malloc>(size);
  }
  if (block == nullptr) [[unlikely]] {
    return OutOfMemory<kForm, Args...>(size, args...);
  }
  return block;
}

template <typename... Args>
void DirectDelete(void* block, Args...) {
  Free(block);
}

// One indirect jump, whose target the first call chooses. Racing first calls
// store the same word.
template <size_t kForm, auto kDirect>
struct Route;

template <size_t kForm, typename Result, typename... Args,
          Result (*kDirect)(Args...)>
struct Route<kForm, kDirect> {
  using Function = Result (*)(Args...);

  static Result Choose(Args... args) {
    Bootstrap();
    void* forwarded = ForwardedOperator(kForm);
    target =
        forwarded != nullptr ? reinterpret_cast<Function>(forwarded) : kDirect;
    return target(args...);
  }

  static constinit inline Function target = Choose;
};

template <OperatorHook kForm, typename... Args>
constexpr auto& kNew =
    Route<kForm.index, DirectNew<kForm.index, Args...>>::target;

template <OperatorHook kForm, typename... Args>
constexpr auto& kDelete = Route<kForm.index, DirectDelete<Args...>>::target;

}  // namespace
}  // namespace heldmem

using heldmem::kDelete;
using heldmem::kNew;
// NOLINTEND(google-global-names-in-headers)

HELDMEM_EXPORT void* operator new(size_t size) { return kNew<"_Znwm">(size); }
HELDMEM_EXPORT void* operator new[](size_t size) { return kNew<"_Znam">(size); }
HELDMEM_EXPORT void* operator new(size_t size, Nothrow tag) noexcept {
  return kNew<"_ZnwmRKSt9nothrow_t", Nothrow>(size, tag);
}
HELDMEM_EXPORT void* operator new[](size_t size, Nothrow tag) noexcept {
  return kNew<"_ZnamRKSt9nothrow_t", Nothrow>(size, tag);
}
HELDMEM_EXPORT void* operator new(size_t size, align_val_t alignment) {
  return kNew<"_ZnwmSt11align_val_t", align_val_t>(size, alignment);
}
HELDMEM_EXPORT void* operator new[](size_t size, align_val_t alignment) {
  return kNew<"_ZnamSt11align_val_t", align_val_t>(size, alignment);
}
HELDMEM_EXPORT void* operator new(size_t size, align_val_t alignment,
                                  Nothrow tag) noexcept {
  return kNew<"_ZnwmSt11align_val_tRKSt9nothrow_t", align_val_t, Nothrow>(
      size, alignment, tag);
}
HELDMEM_EXPORT void* operator new[](size_t size, align_val_t alignment,
                                    Nothrow tag) noexcept {
  return kNew<"_ZnamSt11align_val_tRKSt9nothrow_t", align_val_t, Nothrow>(
      size, alignment, tag);
}
HELDMEM_EXPORT void operator delete(void* block) noexcept {
  kDelete<"_ZdlPv">(block);
}
HELDMEM_EXPORT void operator delete[](void* block) noexcept {
  kDelete<"_ZdaPv">(block);
}
HELDMEM_EXPORT void operator delete(void* block, size_t size) noexcept {
  kDelete<"_ZdlPvm", size_t>(block, size);
}
HELDMEM_EXPORT void operator delete[](void* block, size_t size) noexcept {
  kDelete<"_ZdaPvm", size_t>(block, size);
}
HELDMEM_EXPORT void operator delete(void* block, Nothrow tag) noexcept {
  kDelete<"_ZdlPvRKSt9nothrow_t", Nothrow>(block, tag);
}
HELDMEM_EXPORT void operator delete[](void* block, Nothrow tag) noexcept {
  kDelete<"_ZdaPvRKSt9nothrow_t", Nothrow>(block, tag);
}
HELDMEM_EXPORT void operator delete(void* block,
                                    align_val_t alignment) noexcept {
  kDelete<"_ZdlPvSt11align_val_t", align_val_t>(block, alignment);
}
HELDMEM_EXPORT void operator delete[](void* block,
                                      align_val_t alignment) noexcept {
  kDelete<"_ZdaPvSt11align_val_t", align_val_t>(block, alignment);
}
HELDMEM_EXPORT void operator delete(void* block, size_t size,
                                    align_val_t alignment) noexcept {
  kDelete<"_ZdlPvmSt11align_val_t", size_t, align_val_t>(block, size,
                                                         alignment);
}
HELDMEM_EXPORT void operator delete[](void* block, size_t size,
                                      align_val_t alignment) noexcept {
  kDelete<"_ZdaPvmSt11align_val_t", size_t, align_val_t>(block, size,
                                                         alignment);
}
HELDMEM_EXPORT void operator delete(void* block, align_val_t alignment,
                                    Nothrow tag) noexcept {
  kDelete<"_ZdlPvSt11align_val_tRKSt9nothrow_t", align_val_t, Nothrow>(
      block, alignment, tag);
}
HELDMEM_EXPORT void operator delete[](void* block, align_val_t alignment,
                                      Nothrow tag) noexcept {
  kDelete<"_ZdaPvSt11align_val_tRKSt9nothrow_t", align_val_t, Nothrow>(
      block, alignment, tag);
}
