// Maps instruction addresses to Steps. Any thread may look up without a lock;
// one at a time may change it. Forgetting is always safe, so it grows by
// starting afresh.

#ifndef HELDMEM_UNWIND_STEP_CACHE_H_
#define HELDMEM_UNWIND_STEP_CACHE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/hash_index.h"
#include "base/packed_table.h"
#include "unwind/step.h"

namespace heldmem {

class StepCache {
  struct Entry {
    std::atomic<uint64_t> key;  // Publishes `step`; 0 when empty.
    std::atomic<Step> step;
  };

  // Has entries past the last that a hash selects, so probing need not wrap.
  using Table = PackedTable<Entry, 64>;

 public:
  // The present table, in a form that a loop can keep in registers. Once that
  // is outgrown, it only misses.
  class View {
   public:
    explicit View(Table table)
        : first_(reinterpret_cast<uintptr_t>(table.items().data())),
          mask_(((uint64_t{1} << table.bits() % 64) - 1) * sizeof(Entry)) {}

    bool empty() const { return first_ == 0; }

    // The key's step, or else what `miss` returns. Not for an empty view, or a
    // key of 0.
    template <typename Miss>
    [[gnu::always_inline]] auto FindOr(uint64_t key, Miss miss) const
        -> decltype(miss()) {
      // Ends because the last entry is always empty.
      for (const Entry* entry = Home(key);; ++entry) {
        const uint64_t found = entry->key.load(std::memory_order_acquire);
        if (found == key) [[likely]] {
          const Step step = entry->step.load(std::memory_order_acquire);
          // The entry may have been cleared and reused meanwhile.
          if (entry->key.load(std::memory_order_relaxed) != key) [[unlikely]] {
            break;
          }
          return step;
        }
        if (found == 0) break;
      }
      return miss();
    }

   private:
    friend StepCache;

    // The multiplier fits in an instruction, which saves a walk a register.
    Entry* Home(uint64_t key) const {
      return reinterpret_cast<Entry*>(first_ +
                                      (key * 0x61c88647 >> 24 & mask_));
    }

    uintptr_t first_;
    uint64_t mask_;
  };

  View view() const { return View(table_.load(std::memory_order_acquire)); }

  // As the view's, but also before there is a table.
  template <typename Miss>
  [[gnu::always_inline]] auto FindOr(uint64_t key, Miss miss) const {
    const View now = view();
    return now.empty() ? miss() : now.FindOr(key, miss);
  }

  // Not for a walk's loop: GCC passes the optional through memory, which
  // doubles the cost of a frame.
  std::optional<Step> Find(uint64_t key) const {
    return FindOr(key, [] { return std::optional<Step>(); });
  }

  void Add(uint64_t key, Step step);
  void Clear();

 private:
  void MakeRoom();

  std::atomic<Table> table_ = {};  // Publishes a new, empty table.
  size_t used_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_STEP_CACHE_H_
