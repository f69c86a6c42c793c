// The timeline's points, oldest first, encoded as in a snapshot so that most
// timelines fit one page. For one thread at a time.
//
// When it is full, a point goes where that leaves the smallest gap for its age.
// So the last minutes stay in detail, however long the process has run.

#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_TIMELINE_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_TIMELINE_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "schema/figures.h"

namespace heldmem {

class Timeline {
 public:
  static constexpr size_t kMostPoints = 96;

  // Ignores a point that is no later than the last.
  void Add(const schema::TimelinePoint<schema::Borrowed>& point);
  void Clear() { count_ = size_ = 0; }

  // As Profile.timeline.
  std::string_view encoded() const { return {bytes_, size_}; }

 private:
  struct Entry {
    uint64_t millis : 48;
    uint64_t size : 16;
  };

  void DropOne(uint64_t now_millis);

  size_t count_ = 0;
  size_t size_ = 0;
  Entry entries_[kMostPoints] = {};
  char bytes_[16 << 10] = {};
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_TIMELINE_H_
