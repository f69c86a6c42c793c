#ifndef HELDMEM_UNWIND_STEP_CACHE_H_
#define HELDMEM_UNWIND_STEP_CACHE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/hash_index.h"
#include "base/packed_table.h"
#include "unwind/frame_rule.h"

namespace heldmem {

// Maps instruction addresses to Steps. Any thread may look up without a lock;
// one at a time may change it. Forgetting is always safe, so it grows by
// starting afresh.
class StepCache {
 public:
  // The key's step, or else what `miss` returns. `key` must not be 0.
  template <typename Miss>
  [[gnu::always_inline]] auto FindOr(uint64_t key, Miss miss) const
      -> decltype(miss()) {
    if (const Table table = table_.load(std::memory_order_acquire)) {
      // Ends because the last entry is always empty.
      for (const Entry* entry = &table.At(SpreadBits(key));; ++entry) {
        const uint64_t found = entry->key.load(std::memory_order_acquire);
        if (found == key) [[likely]] {
          const Step step = entry->step.load(std::memory_order_acquire);
          // The entry may have been cleared and reused meanwhile.
          if (entry->key.load(std::memory_order_relaxed) != key) break;
          return step;
        }
        if (found == 0) break;
      }
    }
    return miss();
  }

  // Not for a walk's loop: GCC passes the optional through memory, which
  // doubles the cost of a frame.
  std::optional<Step> Find(uint64_t key) const {
    return FindOr(key, [] { return std::optional<Step>(); });
  }

  void Add(uint64_t key, Step step);
  void Clear();

 private:
  struct Entry {
    std::atomic<uint64_t> key;  // Publishes `step`; 0 when empty.
    std::atomic<Step> step;
  };

  // Has entries past the last that a hash selects, so probing need not wrap.
  using Table = PackedTable<Entry, 64>;

  void MakeRoom();

  std::atomic<Table> table_ = {};  // Publishes a new, empty table.
  size_t used_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_STEP_CACHE_H_
