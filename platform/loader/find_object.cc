#include "platform/loader/find_object.h"

#include <optional>
#include <tuple>

#include "platform/loader/elf_image.h"
#include "platform/loader/loaded_object.h"
#include "platform/page.h"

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
  return layout && layout->FlagsAt(address - object.l_addr) != 0;
}

}  // namespace

void PrepareToFindObjects() {
  dl_find_object = reinterpret_cast<decltype(dl_find_object)>(
      FindNextDefinition("_dl_find_object").address);
}

const link_map* FindObject(uintptr_t address) {
  if (dl_find_object == nullptr) return FindObjectInLoaderList(address);
  FoundObject found;
  return dl_find_object(reinterpret_cast<void*>(address), &found) == 0
             ? found.object
             : nullptr;
}

const link_map* FindObjectInLoaderList(uintptr_t address) {
  // Code nearly always lies between an object's bias and its dynamic section.
  // Reading only such objects spares one that another thread is unmapping.
  const link_map* nearest_below = nullptr;
  link_map below = {};

  // The list may change under us: copy each node, and bound the walk.
  constexpr int kMaxObjects = 1 << 16;
  const link_map* object = MainObject();
  link_map copy;
  for (int i = 0; i < kMaxObjects && ProbeAndRead(object, &copy); ++i) {
    if (reinterpret_cast<uintptr_t>(copy.l_ld) <= address) {
      if (copy.l_ld > below.l_ld) {
        std::tie(nearest_below, below) = std::tie(object, copy);
      }
    } else if (static_cast<intptr_t>(copy.l_addr) <=
                   static_cast<intptr_t>(address) &&
               Holds(copy, address)) {
      return object;
    }
    object = copy.l_next;
  }
  return nearest_below != nullptr && Holds(below, address) ? nearest_below
                                                           : nullptr;
}

}  // namespace heldmem
