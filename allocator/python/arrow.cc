#include "allocator/python/arrow.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>

#include "allocator/host/host.h"
#include "allocator/profile/pools.h"
#include "platform/loader/find_object.h"
#include "platform/loader/loaded_object.h"
#include "platform/loader/relink.h"

namespace heldmem {
namespace {

// arrow::Status. Its destructor makes it be returned in memory, as Arrow's is.
struct ArrowStatus {
  ~ArrowStatus() {}  // NOLINT(modernize-use-equals-default)

  const void* error;
};

// The methods of one arrow::MemoryPool. The originals are set before ours can
// be called.
template <int kNumber>
struct ArrowPool {
  static ArrowStatus Allocate(void* pool, int64_t size, int64_t alignment,
                              void** block) {
    const ArrowStatus status = reinterpret_cast<decltype(&Allocate)>(
        originals[0])(pool, size, alignment, block);
    if (status.error == nullptr) {
      PoolAllocated(0, reinterpret_cast<uintptr_t>(*block), size);
    }
    return status;
  }

  static ArrowStatus Reallocate(void* pool, int64_t old_size, int64_t size,
                                int64_t alignment, void** block) {
    PoolFreed(reinterpret_cast<uintptr_t>(*block));
    const ArrowStatus status = reinterpret_cast<decltype(&Reallocate)>(
        originals[1])(pool, old_size, size, alignment, block);
    PoolAllocated(0, reinterpret_cast<uintptr_t>(*block),
                  status.error == nullptr ? size : old_size);
    return status;
  }

  static void Free(void* pool, void* block, int64_t size, int64_t alignment) {
    PoolFreed(reinterpret_cast<uintptr_t>(block));
    reinterpret_cast<decltype(&Free)>(originals[2])(pool, block, size,
                                                    alignment);
  }

  static inline constinit void* originals[3] = {};
};

// The one pool whose symbols Arrow exports shows what those methods take, and
// where they are in a table.
constexpr const char* kProxyTable = "_ZTVN5arrow15ProxyMemoryPoolE";
constexpr const char* kProxyMethods[] = {
    "_ZN5arrow15ProxyMemoryPool8AllocateEllPPh",
    "_ZN5arrow15ProxyMemoryPool10ReallocateElllPPh",
    "_ZN5arrow15ProxyMemoryPool4FreeEPhll"};

template <typename Pool>
void HookArrowPool(const link_map& arrow, const char* getter) {
  constexpr size_t kWordsBeforeMethods = 2;
  const LoadedObject library(arrow);
  const std::span proxy(
      static_cast<void**>(library.FindAddress(kProxyTable)),
      library.FindSymbol(kProxyTable)->st_size / sizeof(void*));
  size_t slots[3];
  for (size_t i = 0; i < std::size(slots); ++i) {
    void* method = library.FindAddress(kProxyMethods[i]);
    const auto found = std::ranges::find(proxy, method);
    if (method == nullptr || found == proxy.end()) return;
    slots[i] = found - proxy.begin() - kWordsBeforeMethods;
  }
  const auto get =
      reinterpret_cast<ArrowStatus (*)(void****)>(library.FindAddress(getter));
  void*** pool = nullptr;
  if (get == nullptr || get(&pool).error != nullptr) return;
  void* const ours[] = {reinterpret_cast<void*>(Pool::Allocate),
                        reinterpret_cast<void*>(Pool::Reallocate),
                        reinterpret_cast<void*>(Pool::Free)};
  // Free first, so that no sample can miss its end.
  for (size_t i = std::size(slots); i-- > 0;) {
    Pool::originals[i] = (*pool)[slots[i]];
    Rebind(arrow, (*pool)[slots[i]], ours[i]);
  }
}

std::atomic<bool> arrow_is_hooked = false;  // Setting it confers the work.

}  // namespace

void NoticeArrow(void* handle, const char* name, DlsymFunction* dlsym) {
  if (!ThisHost().profiling ||
      ThisHost().settings.python == PythonDetail::kOff ||
      strcmp(name, "PyInit_lib") != 0) {
    return;
  }
  const link_map* arrow =
      FindObject(reinterpret_cast<uintptr_t>(dlsym(handle, kProxyTable)));
  if (arrow == nullptr || arrow_is_hooked.exchange(true)) return;
  HookArrowPool<ArrowPool<0>>(
      *arrow, "_ZN5arrow20mimalloc_memory_poolEPPNS_10MemoryPoolE");
  HookArrowPool<ArrowPool<1>>(
      *arrow, "_ZN5arrow20jemalloc_memory_poolEPPNS_10MemoryPoolE");
}

}  // namespace heldmem
