// The calls that change the address space. libc's own do not come through here.

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include "allocator/backend/backend.h"
#include "allocator/hooks/hooks.h"
#include "allocator/host/host.h"
#include "allocator/profile/tracking.h"
#include "allocator/python/objects.h"
#include "allocator/trigger/alternate_stack.h"
#include "allocator/trigger/limit_watch.h"
#include "platform/page.h"
#include "unwind/runtimes/runtimes.h"

namespace heldmem {
namespace {

constexpr int kMadviseFree = 8;
constexpr int kRemapDontUnmap = 4;

bool Profiling() {
  Bootstrap();
  return ThisHost().profiling;
}

bool IsBackend(const void* caller) {
  return ThisBackend().code.Contains(reinterpret_cast<uintptr_t>(caller));
}

// Empty if the kernel would refuse it.
AddressRange PagesAt(const void* address, size_t size) {
  const auto start = reinterpret_cast<uintptr_t>(address);
  constexpr uintptr_t kHighestAddress = uintptr_t{1} << 56;
  if (start != PageStart(start) || start > kHighestAddress ||
      size > kHighestAddress) {
    return {};
  }
  return {start, start + RoundUpToPage(size)};
}

// `growth` is how much more memory the program can now use.
void Record(const MappingCall& call, const void* caller, uint64_t growth) {
  if (IsBackend(caller)) {
    heap_profile.RecordMapping(call, std::nullopt);
  } else {
    RecordMapping(call);
    NoticePythonMapping(call.range, caller);
    NoteGrowthOutsideMalloc(growth);
  }
}

[[gnu::always_inline]] inline void* Map(void* address, size_t size,
                                        int protection, int flags, int file,
                                        off_t offset) {
  const bool profiling = Profiling();
  void* mapped =
      HELDMEM_NEXT(mmap)(address, size, protection, flags, file, offset);
  if (profiling && mapped != MAP_FAILED) {
    Record(
        {.range = PagesAt(mapped, size),
         .kind = (flags & MAP_ANONYMOUS) != 0 ? ResourceKind::kAnonymousMapping
                                              : ResourceKind::kFileMapping,
         .replaces = (flags & MAP_FIXED) != 0},
        __builtin_return_address(0), (protection & PROT_WRITE) != 0 ? size : 0);
  }
  return mapped;
}

// A page belongs to the call that first reached into it.
void NoteBreak(const void* before, const void* caller) {
  const uintptr_t from = RoundUpToPage(reinterpret_cast<uintptr_t>(before));
  const uintptr_t to =
      RoundUpToPage(reinterpret_cast<uintptr_t>(HELDMEM_NEXT(sbrk)(0)));
  if (to > from) Record({.range = {from, to}}, caller, to - from);
  if (to < from) heap_profile.ForgetMapping({to, from});
}

}  // namespace

extern "C" {

HELDMEM_EXPORT void* mmap(void* address, size_t size, int protection, int flags,
                          int file, off_t offset) noexcept {
  return Map(address, size, protection, flags, file, offset);
}

HELDMEM_EXPORT void* mmap64(void* address, size_t size, int protection,
                            int flags, int file, off64_t offset) noexcept {
  return Map(address, size, protection, flags, file, offset);
}

// Forgotten first, because another thread can be given the addresses at once.
HELDMEM_EXPORT int munmap(void* address, size_t size) noexcept {
  if (Profiling()) {
    DisableAlternateStackIn(PagesAt(address, size));
    ForgetMapping(PagesAt(address, size));
  }
  return HELDMEM_NEXT(munmap)(address, size);
}

HELDMEM_EXPORT void* mremap(void* address, size_t size, size_t new_size,
                            int flags, ...) noexcept {
  va_list rest;
  va_start(rest, flags);
  void* target = va_arg(rest, void*);  // Ignored unless the flags ask for it.
  va_end(rest);
  if (!Profiling()) {
    return HELDMEM_NEXT(mremap)(address, size, new_size, flags, target);
  }

  const AddressRange old =
      PagesAt(address, (flags & kRemapDontUnmap) != 0 ? 0 : size);
  const DirectMapping before = heap_profile.BeginRemap(old);
  void* moved = HELDMEM_NEXT(mremap)(address, size, new_size, flags, target);
  // If it failed, the old pages stay, unless they were never there.
  const AddressRange kept = moved != MAP_FAILED ? PagesAt(moved, new_size)
                            : errno != EFAULT   ? old
                                                : AddressRange{};
  if (!kept.empty()) {
    Record({.range = kept, .remapped = old.empty() ? DirectMapping{} : before},
           __builtin_return_address(0),
           kept.size() - std::min(kept.size(), old.size()));
  }
  return moved;
}

HELDMEM_EXPORT int madvise(void* address, size_t size, int advice) noexcept {
  if (Profiling() && (advice == MADV_DONTNEED || advice == kMadviseFree)) {
    if (IsBackend(__builtin_return_address(0))) {
      heap_profile.NoteReturned(PagesAt(address, size));
    } else {
      NoticeRelease();
    }
  }
  return HELDMEM_NEXT(madvise)(address, size, advice);
}

HELDMEM_EXPORT int brk(void* end) noexcept {
  if (!Profiling()) return HELDMEM_NEXT(brk)(end);
  const void* before = HELDMEM_NEXT(sbrk)(0);
  const int result = HELDMEM_NEXT(brk)(end);
  if (result == 0) NoteBreak(before, __builtin_return_address(0));
  return result;
}

HELDMEM_EXPORT void* sbrk(intptr_t increment) noexcept {
  const bool profiling = Profiling();
  void* before = HELDMEM_NEXT(sbrk)(increment);
  if (profiling && increment != 0 && before != reinterpret_cast<void*>(-1)) {
    NoteBreak(before, __builtin_return_address(0));
  }
  return before;
}

}  // extern "C"

}  // namespace heldmem
