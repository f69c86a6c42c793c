#include <algorithm>
#include <string_view>

#include "allocator/backend/adapters.h"
#include "allocator/backend/glibc_arenas.h"
#include "allocator/backend/glibc_chunk.h"
#include "allocator/host/host.h"
#include "allocator/profile/tracking.h"
#include "platform/libc.h"

namespace heldmem {
namespace {

int (*malloc_trim)(size_t pad) = nullptr;

size_t ChunkSizeFor(size_t size) {
  return std::max(Chunk::kSmallest,
                  (size + sizeof(size_t) + Chunk::kAlignment - 1) &
                      ~(Chunk::kAlignment - 1));
}

}  // namespace

bool AdoptGlibc(const link_map& object, BackendIdentity& identity) {
  const LoadedObject library(object);
  if (library.FindSymbol("gnu_get_libc_version") == nullptr) return false;
  backend = NextDefinitions();
  identity.name = "glibc";
  identity.version.Append(GlibcVersion());
  identity.code = {};

  Bind(library, "malloc_trim", malloc_trim);
  identity.controls.trim = [] { malloc_trim(0); };
  identity.controls.read_statistics = [](std::span<LiveSample>,
                                         WorkBudget& budget,
                                         AllocatorStatistics& statistics) {
    ReadGlibcArenas(*ThisBackend().object, budget, statistics);
  };
  identity.controls.rounded_size = ChunkSizeFor;
  // With huge pages, heaps have another alignment.
  if (ThisHost().allocator_settings.view().find("hugetlb") ==
      std::string_view::npos) {
    LocateBlocksWith(LocateGlibcBlock);
  }
  return true;
}

}  // namespace heldmem
