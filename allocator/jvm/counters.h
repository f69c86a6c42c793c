// HotSpot's counts of its heap, collections, classes and compiled code.

#ifndef HELDMEM_ALLOCATOR_JVM_COUNTERS_H_
#define HELDMEM_ALLOCATOR_JVM_COUNTERS_H_

#include <cstdint>
#include <optional>

#include "allocator/backend/work_budget.h"
#include "schema/figures.h"

namespace heldmem {

// For one job at a time.
class JvmCounterReader {
 public:
  // Adds them to `point` if this process runs a JVM, and takes out of it what
  // the kernel counts again of the heap. Classes and loaders are counted only
  // if `budget` stretches to them.
  void AddTo(schema::TimelinePoint<schema::Borrowed>& point,
             WorkBudget& budget);

 private:
  // When a count was first seen at its present value.
  struct Change {
    uint32_t count = 0;
    std::optional<uint64_t> uptime_millis;

    std::optional<uint64_t> See(uint32_t now, uint64_t millis) {
      if (now != count) *this = {now, millis};
      return uptime_millis;
    }
  };

  void FollowTrough(schema::JvmCounters<schema::Borrowed>& counters,
                    bool is_set_late);

  Change any_collection_, whole_collection_;
  // Where the JVM counts none, each shows in what it leaves.
  uint32_t collections_seen_ = 0;
  std::optional<uint64_t> last_left_;
  // The least that has been left since the whole collection of that time.
  std::optional<uint64_t> trough_, trough_millis_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_JVM_COUNTERS_H_
