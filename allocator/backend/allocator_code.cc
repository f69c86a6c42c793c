#include "allocator/backend/allocator_code.h"

#include <algorithm>
#include <atomic>

#include "allocator/backend/backend.h"
#include "allocator/profile/frame_buffer.h"
#include "allocator/profile/tracking.h"
#include "base/fork.h"
#include "platform/libc.h"
#include "platform/loader/loaded_object.h"
#include "unwind/stack_walker.h"

namespace heldmem {
namespace {

// glibc's malloc is one object file. Its unnamed functions lie between its
// exported ones and those of the files on either side.
AddressRange FindGlibcMalloc(const link_map& libc) {
  const LoadedObject object(libc);
  AddressRange known = {UINT64_MAX, 0};
  for (const char* name :
       {"malloc", "free", "realloc", "calloc", "memalign", "valloc", "pvalloc",
        "posix_memalign", "malloc_trim", "malloc_info", "malloc_stats",
        "mallinfo", "mallopt"}) {
    if (const Elf64_Sym* symbol = object.FindSymbol(name)) {
      known = {std::min(known.start, symbol->st_value),
               std::max(known.end, symbol->st_value + symbol->st_size)};
    }
  }
  AddressRange code = {0, UINT64_MAX};
  for (const Elf64_Sym& symbol : object.symbols()) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    if (symbol.st_value < known.start) {
      code.start = std::max(code.start, symbol.st_value + symbol.st_size);
    }
    if (symbol.st_value >= known.end) {
      code.end = std::min(code.end, symbol.st_value);
    }
  }
  return code;
}

// In the backend's own addresses.
AddressRange AllocatorCode() {
  const BackendIdentity& backend = ThisBackend();
  if (!backend.code.empty()) return {0, UINT64_MAX};
  // Racing threads store the same values; `end` publishes `start`.
  static constinit std::atomic<uint64_t> start = 0, end = 0;
  if (end == 0) {
    const AddressRange code = FindGlibcMalloc(*backend.object);
    start = code.start;
    end = code.end;
  }
  return {start, end};
}

}  // namespace

void LocateAllocatorCode() { AllocatorCode(); }

bool MayBeInsideAllocator() {
  // fork holds all of the allocator's locks.
  if (IsInsideFork() || heap_profile.InterruptedOnThisThread()) return true;
  if (ThisBackend().controls.is_always_whole) return false;
  const FrameBuffer buffer;
  if (buffer.frames().empty()) return true;
  const AddressRange code = AllocatorCode();
  const std::span<const FrameId> frames =
      buffer.frames().first(WalkStack(code_map, buffer.frames()));
  // A walk that fails at once has not seen where the thread was.
  if (frames.size() <= 2 && (frames.empty() || frames.back() == kBrokenFrame)) {
    return true;
  }
  // The loader may be changing the thread-local storage that the backend uses.
  // A handler's first frame is the signal's, and then may come one of libc's.
  if (std::ranges::any_of(
          frames.first(std::min<size_t>(frames.size(), 3)), [](FrameId id) {
            return code_map.IsInModuleAt(id, ThisLibc().loader_bias());
          })) {
    return true;
  }
  return std::ranges::any_of(frames, [&](FrameId id) {
    return code_map.IsInModuleAt(id, ThisBackend().object->l_addr) &&
           code.Contains(code_map.frames()[id].address);
  });
}

}  // namespace heldmem
