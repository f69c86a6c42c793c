// What the reader and the encoder need to use upb from C++.

#ifndef HELDMEM_REPORTS_SNAPSHOT_UPB_SUPPORT_H_
#define HELDMEM_REPORTS_SNAPSHOT_UPB_SUPPORT_H_

#include <cstddef>
#include <cstdlib>
#include <new>
#include <span>
#include <string_view>

#include "reports/snapshot/figures.h"
#include "schema/snapshot.upb.h"
#include "upb/base/string_view.h"
#include "upb/mem/alloc.h"
#include "upb/mem/arena.h"

namespace heldmem::reports {

// A upb arena that refuses to grow past a budget.
class BoundedArena : private upb_alloc {
 public:
  explicit BoundedArena(size_t budget)
      : upb_alloc{Allocate},
        budget_(budget),
        arena_(upb_Arena_Init(nullptr, 0, this)) {
    if (arena_ == nullptr) throw std::bad_alloc();
  }
  BoundedArena(const BoundedArena&) = delete;
  BoundedArena& operator=(const BoundedArena&) = delete;
  ~BoundedArena() { upb_Arena_Free(arena_); }

  upb_Arena* get() const { return arena_; }

 private:
  static void* Allocate(upb_alloc* self, void* block, size_t /*old_size*/,
                        size_t size, size_t* /*actual_size*/) {
    if (size == 0) {
      std::free(block);
      return nullptr;
    }
    size_t& budget = static_cast<BoundedArena*>(self)->budget_;
    if (size > budget) return nullptr;
    budget -= size;
    return std::realloc(block, size);
  }

  size_t budget_;
  upb_Arena* arena_;
};

// A repeated field, given its generated getter.
template <typename Message, typename Element>
std::span<Element> Repeated(Element* (*getter)(const Message*, size_t*),
                            const Message* message) {
  size_t size = 0;
  Element* elements = getter(message, &size);
  return {elements, size};
}

// upb reports a failed allocation with null or false.
template <typename Result>
Result Allocated(Result result) {
  if (!result) throw std::bad_alloc();
  return result;
}

inline upb_StringView ToUpb(std::string_view text) {
  return upb_StringView_FromDataAndSize(text.data(), text.size());
}

// These two carry a snapshot's figures by the schema, and name none of them.

// Throws Error if the file breaks one of the schema's Rules.
void ReadFigures(const heldmem_Profile* profile, ProcessFigures& figures);

// `profile` then points into `figures`.
void WriteFigures(const ProcessFigures& figures, heldmem_Profile* profile,
                  upb_Arena* arena);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_UPB_SUPPORT_H_
