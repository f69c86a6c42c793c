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

template <typename... Args>
void* TryBackend(size_t size, [[maybe_unused]] Args... args) {
  if constexpr ((std::is_same_v<Args, align_val_t> || ...)) {
    return backend.memalign(AlignmentOf(args...), size);
  } else {
    return backend.malloc(size);
  }
}

template <size_t kForm, typename... Args>
void* NewFromBackend(size_t size, Args... args) {
  void* block = TryBackend<Args...>(size, args...);
  if (block == nullptr) [[unlikely]] {
    return OutOfMemory<kForm, Args...>(size, args...);
  }
  return block;
}

// Where a form's fast path jumps. The first call chooses, and racing first
// calls store the same word.
template <size_t kForm, typename Result, typename... Args>
struct Route {
  using Function = Result (*)(Args...);

  static Result Choose(Args... args) {
    Bootstrap();
    void* chosen = ForwardedOperator(kForm);
    if (chosen == nullptr) chosen = BackendOperator(kForm);
    if constexpr (std::is_void_v<Result>) {
      // It takes no notice of further arguments.
      if (chosen == nullptr) chosen = reinterpret_cast<void*>(backend.free);
    } else if (chosen == nullptr) {
      chosen = reinterpret_cast<void*>(Function{NewFromBackend<kForm>});
    }
    target = reinterpret_cast<Function>(chosen);
    return target(args...);
  }

  static constinit inline Function target = Choose;
};

// A form that is forwarded comes to malloc, and is counted again. Dropping its
// sample points here leaves the others as they were.
template <size_t kForm, typename... Args>
[[gnu::noinline]] void* NewAtSamplePoint(size_t size, Args... args) {
  const bool sampled = IsSampled(size);
  if (!sampled || ForwardedOperator(kForm) != nullptr) {
    return Route<kForm, void*, size_t, Args...>::target(size, args...);
  }
  void* block = TryBackend<Args...>(size, args...);
  if (block == nullptr) return OutOfMemory<kForm, Args...>(size, args...);
  RecordBlock(block, size);
  return block;
}

template <size_t kForm, typename... Args>
[[gnu::noinline]] void DeleteWithCare(void* block, Args... args) {
  if (ForwardedOperator(kForm) == nullptr) BeforeBackendFrees(block);
  Route<kForm, void, void*, Args...>::target(block, args...);
}

template <OperatorHook kForm, typename... Args>
[[gnu::always_inline]] inline void* New(size_t size, Args... args) {
  if (ReachesSamplePoint(size)) {
    return NewAtSamplePoint<kForm.index, Args...>(size, args...);
  }
  return Route<kForm.index, void*, size_t, Args...>::target(size, args...);
}

template <OperatorHook kForm, typename... Args>
[[gnu::always_inline]] inline void Delete(void* block, Args... args) {
  if (MayBeRecorded(block)) {
    return DeleteWithCare<kForm.index, Args...>(block, args...);
  }
  Route<kForm.index, void, void*, Args...>::target(block, args...);
}

}  // namespace
}  // namespace heldmem

using heldmem::Delete;
using heldmem::New;
// NOLINTEND(google-global-names-in-headers)

HELDMEM_EXPORT void* operator new(size_t size) { return New<"_Znwm">(size); }
HELDMEM_EXPORT void* operator new[](size_t size) { return New<"_Znam">(size); }
HELDMEM_EXPORT void* operator new(size_t size, Nothrow tag) noexcept {
  return New<"_ZnwmRKSt9nothrow_t", Nothrow>(size, tag);
}
HELDMEM_EXPORT void* operator new[](size_t size, Nothrow tag) noexcept {
  return New<"_ZnamRKSt9nothrow_t", Nothrow>(size, tag);
}
HELDMEM_EXPORT void* operator new(size_t size, align_val_t alignment) {
  return New<"_ZnwmSt11align_val_t", align_val_t>(size, alignment);
}
HELDMEM_EXPORT void* operator new[](size_t size, align_val_t alignment) {
  return New<"_ZnamSt11align_val_t", align_val_t>(size, alignment);
}
HELDMEM_EXPORT void* operator new(size_t size, align_val_t alignment,
                                  Nothrow tag) noexcept {
  return New<"_ZnwmSt11align_val_tRKSt9nothrow_t", align_val_t, Nothrow>(
      size, alignment, tag);
}
HELDMEM_EXPORT void* operator new[](size_t size, align_val_t alignment,
                                    Nothrow tag) noexcept {
  return New<"_ZnamSt11align_val_tRKSt9nothrow_t", align_val_t, Nothrow>(
      size, alignment, tag);
}
HELDMEM_EXPORT void operator delete(void* block) noexcept {
  Delete<"_ZdlPv">(block);
}
HELDMEM_EXPORT void operator delete[](void* block) noexcept {
  Delete<"_ZdaPv">(block);
}
HELDMEM_EXPORT void operator delete(void* block, size_t size) noexcept {
  Delete<"_ZdlPvm", size_t>(block, size);
}
HELDMEM_EXPORT void operator delete[](void* block, size_t size) noexcept {
  Delete<"_ZdaPvm", size_t>(block, size);
}
HELDMEM_EXPORT void operator delete(void* block, Nothrow tag) noexcept {
  Delete<"_ZdlPvRKSt9nothrow_t", Nothrow>(block, tag);
}
HELDMEM_EXPORT void operator delete[](void* block, Nothrow tag) noexcept {
  Delete<"_ZdaPvRKSt9nothrow_t", Nothrow>(block, tag);
}
HELDMEM_EXPORT void operator delete(void* block,
                                    align_val_t alignment) noexcept {
  Delete<"_ZdlPvSt11align_val_t", align_val_t>(block, alignment);
}
HELDMEM_EXPORT void operator delete[](void* block,
                                      align_val_t alignment) noexcept {
  Delete<"_ZdaPvSt11align_val_t", align_val_t>(block, alignment);
}
HELDMEM_EXPORT void operator delete(void* block, size_t size,
                                    align_val_t alignment) noexcept {
  Delete<"_ZdlPvmSt11align_val_t", size_t, align_val_t>(block, size, alignment);
}
HELDMEM_EXPORT void operator delete[](void* block, size_t size,
                                      align_val_t alignment) noexcept {
  Delete<"_ZdaPvmSt11align_val_t", size_t, align_val_t>(block, size, alignment);
}
HELDMEM_EXPORT void operator delete(void* block, align_val_t alignment,
                                    Nothrow tag) noexcept {
  Delete<"_ZdlPvSt11align_val_tRKSt9nothrow_t", align_val_t, Nothrow>(
      block, alignment, tag);
}
HELDMEM_EXPORT void operator delete[](void* block, align_val_t alignment,
                                      Nothrow tag) noexcept {
  Delete<"_ZdaPvSt11align_val_tRKSt9nothrow_t", align_val_t, Nothrow>(
      block, alignment, tag);
}
