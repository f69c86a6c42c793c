#include "unwind/find_object.h"

#include <optional>

#include "base/probe.h"
#include "unwind/elf_image.h"
#include "unwind/loaded_object.h"

namespace heldmem {
namespace {

// glibc's struct dl_find_object, which the headers that we build with lack.
struct FoundObject {
  uint64_t flags;
  void* map_start;
  void* map_end;
  const link_map* object;
  void* eh_frame;
  uint64_t reserved[7];
};

int (*dl_find_object)(void* address, FoundObject* result) = nullptr;

bool Holds(const link_map& object, uintptr_t address) {
  const std::optional<ElfLayout> layout = ReadLoadedLayout(object);
  return layout && layout->extent.Contains(address - object.l_addr);
}

}  // namespace

void PrepareToFindObjects() { BindToNext("_dl_find_object", dl_find_object); }

const link_map* FindObject(uintptr_t address) {
  if (dl_find_object == nullptr) return FindObjectInLoaderList(address);
  FoundObject found;
  return dl_find_object(reinterpret_cast<void*>(address), &found) == 0
             ? found.object
             : nullptr;
}

const link_map* FindObjectInLoaderList(uintptr_t address) {
  // Objects do not overlap, so the one that holds the address has the nearest
  // dynamic section on one side of it; nearly always above.
  struct Candidate {
    const link_map* object = nullptr;
    link_map copy = {};
    uintptr_t distance = UINTPTR_MAX;
  } above, below;

  // The list may change under us: copy each node, and bound the walk.
  constexpr int kMaxObjects = 1 << 16;
  const link_map* object = MainObject();
  link_map copy;
  for (int i = 0; i < kMaxObjects && ProbeAndRead(object, &copy); ++i) {
    const auto dynamic = reinterpret_cast<uintptr_t>(copy.l_ld);
    Candidate& side = dynamic > address ? above : below;
    const uintptr_t distance =
        dynamic > address ? dynamic - address : address - dynamic;
    if (distance < side.distance) side = {object, copy, distance};
    object = copy.l_next;
  }

  // The bias test spares a neighbour, which another thread may be unmapping,
  // from being read. A prelinked library's bias can be negative.
  for (const Candidate& side : {above, below}) {
    if (side.object != nullptr &&
        static_cast<intptr_t>(side.copy.l_addr) <=
            static_cast<intptr_t>(address) &&
        Holds(side.copy, address)) {
      return side.object;
    }
  }
  return nullptr;
}

}  // namespace heldmem
