#include "unwind/step_cache.h"

namespace heldmem {
namespace {

constexpr int kFirstBits = 7;  // One page.
constexpr int kMostBits = 17;  // 2 MiB.

}  // namespace

void StepCache::Add(uint64_t key, Step step) {
  if (2 * used_ >= table_.load(std::memory_order_relaxed).items().size()) {
    MakeRoom();
  }
  const Table table = table_.load(std::memory_order_relaxed);
  if (!table) return;
  for (Entry* entry = View(table).Home(key); entry != &table.items().back();
       ++entry) {
    if (entry->key.load(std::memory_order_relaxed) != 0) continue;
    ++used_;
    entry->step.store(step, std::memory_order_release);
    entry->key.store(key, std::memory_order_release);
    return;
  }
}

void StepCache::Clear() {
  for (Entry& entry : table_.load(std::memory_order_relaxed).items()) {
    entry.key.store(0, std::memory_order_relaxed);
  }
  used_ = 0;
}

void StepCache::MakeRoom() {
  Clear();
  const Table old = table_.load(std::memory_order_relaxed);
  const int bits = old ? old.bits() + 1 : kFirstBits;
  if (bits > kMostBits) return;
  if (const Table grown = Table::Map(bits)) {
    table_.store(grown, std::memory_order_release);
    old.Retire();
  }
}

}  // namespace heldmem
