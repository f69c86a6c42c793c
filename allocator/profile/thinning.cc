#include "allocator/profile/thinning.h"

#include <algorithm>
#include <bit>

namespace heldmem {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;

constexpr uint64_t kWindowMillis = 16;
constexpr uint64_t kBudgetNanosPerMilli = 10'000;  // 1%.

// A block survives if its thread allocates this much more while it lives. So a
// call path that is thinned holds about this much at most.
constexpr int32_t kShortLife = 4 << 20;

// Thinning by 2^k takes 2^k times 2^this blocks in a row that were freed at
// once. Each survivor multiplies that by four, up to a point.
constexpr int kLeastEvidenceBits = 4;
constexpr int kMostSurvivors = 5;
constexpr uint16_t kMostCredit = 16;

int FloorLog2(uint64_t value) {
  return static_cast<int>(std::bit_width(value | 1)) - 1;
}

}  // namespace

uint32_t Thinner::SlotOf(uint64_t path) const {
  const uint32_t first = (path >> (64 - kSlotBits)) / kWays * kWays;
  uint32_t weakest = first;
  for (uint32_t slot = first; slot < first + kWays; ++slot) {
    if (paths_[slot].hash.load(kRelaxed) == path) return slot;
    if (paths_[slot].credit.load(kRelaxed) <
        paths_[weakest].credit.load(kRelaxed)) {
      weakest = slot;
    }
  }
  return weakest;
}

void Thinner::Settle(Probe& probe, bool survived) {
  CallPath& path = paths_[probe.slot];
  probe.block = nullptr;
  const uint32_t freed = path.freed_in_a_row.load(kRelaxed);
  path.freed_in_a_row.store(survived ? 0 : std::min(freed + 1, UINT32_MAX - 1),
                            kRelaxed);
  if (survived && path.survivors.load(kRelaxed) < kMostSurvivors) {
    path.survivors.fetch_add(1, kRelaxed);
  }
}

int Thinner::LevelFor(uint64_t path, size_t size, const FreeFilter& recorded,
                      Probe& probe) {
  const uint64_t weight = std::max<uint64_t>(size, interval_);
  if (probe.block != nullptr) {
    const bool live = recorded.LikelyHolds(probe.block);
    if (!live || probe.patience <= 0) {
      Settle(probe, live);
    } else {
      probe.patience -=
          static_cast<int32_t>(std::min<uint64_t>(weight, kShortLife));
    }
  }
  const CallPath& known = paths_[SlotOf(path)];
  if (known.hash.load(kRelaxed) != path) return 0;
  const int earned =
      FloorLog2(known.freed_in_a_row.load(kRelaxed) >>
                (kLeastEvidenceBits + 2 * known.survivors.load(kRelaxed)));
  const int room =
      kMostLevel + FloorLog2(interval_) - FloorLog2(2 * weight - 1);
  return std::max(0, std::min({level_.load(kRelaxed), earned, room}));
}

void Thinner::Follow(uint64_t path, const void* block, Probe& probe) {
  const uint32_t slot = SlotOf(path);
  CallPath& known = paths_[slot];
  const uint16_t credit = known.credit.load(kRelaxed);
  if (known.hash.load(kRelaxed) != path) {
    if (credit > 0) return known.credit.store(credit - 1, kRelaxed);
    known.freed_in_a_row.store(0, kRelaxed);
    known.survivors.store(0, kRelaxed);
    known.hash.store(path, kRelaxed);
  }
  if (credit < kMostCredit) known.credit.store(credit + 1, kRelaxed);
  if (probe.block == nullptr) probe = {block, slot, kShortLife};
}

void Thinner::CountCost(uint64_t nanos, uint64_t now_millis) {
  const uint64_t spent = window_nanos_.fetch_add(nanos, kRelaxed) + nanos;
  uint64_t start = window_start_millis_.load(kRelaxed);
  if (now_millis < start + kWindowMillis ||
      !window_start_millis_.compare_exchange_strong(start, now_millis,
                                                    kRelaxed)) {
    return;
  }
  window_nanos_.store(0, kRelaxed);
  const uint64_t budget = (now_millis - start) * kBudgetNanosPerMilli;
  // Each level halves the cost. The margin keeps it from flapping.
  const int change = spent > budget ? FloorLog2(spent / budget) + 1
                                    : -FloorLog2(budget * 4 / 5 / (spent + 1));
  level_.store(std::clamp(level_.load(kRelaxed) + change, 0, kMostLevel),
               kRelaxed);
}

}  // namespace heldmem
