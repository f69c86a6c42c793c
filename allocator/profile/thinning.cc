#include "allocator/profile/thinning.h"

#include <algorithm>
#include <bit>

#include "base/hash_index.h"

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

// A thread earns one spared sample in so many sample points, which bounds the
// cost to churn that never settles on a few addresses. It can save up enough
// for a survivor to show.
constexpr int kPointsPerSpared = 512;
constexpr int kMostAllowance = 64 * kPointsPerSpared;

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

bool Thinner::IsNewAddress(const void* block, size_t size) {
  // Live blocks differ in this, and a block that moves a little does not.
  const int shift = FloorLog2(size);
  const uint64_t hash =
      SpreadBits((reinterpret_cast<uintptr_t>(block) >> shift) * 64 + shift);
  std::atomic<uint32_t>& seen = addresses_[hash >> (64 - kAddressBits)];
  const uint32_t now =
      static_cast<uint32_t>(hash >> 16) + windows_.load(kRelaxed);
  const uint32_t age = now - seen.load(kRelaxed);
  if (age != 0) seen.store(now, kRelaxed);
  return age > 2;
}

bool Thinner::SparesNewAddress(const void* block, size_t size, Probe& probe) {
  if (probe.allowance_used > 0) --probe.allowance_used;
  const bool was_new = probe.address_was_new != 0;
  probe.address_was_new = IsNewAddress(block, size) ? 1 : 0;
  // Stray new addresses must leave half of the allowance for a run.
  if (probe.address_was_new == 0 ||
      probe.allowance_used >= kMostAllowance / (was_new ? 1 : 2)) {
    return false;
  }
  probe.allowance_used += kPointsPerSpared;
  return true;
}

int Thinner::LevelFor(uint64_t path, const void* block, size_t size,
                      const FreeFilter& recorded, Probe& probe) {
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
  const int level = std::min({level_.load(kRelaxed), earned, room});
  return level <= 0 || SparesNewAddress(block, size, probe) ? 0 : level;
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
  if (probe.block != nullptr) return;
  probe.block = block;
  probe.patience = kShortLife;
  probe.slot = slot;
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
  windows_.fetch_add(1, kRelaxed);
  const uint64_t budget = (now_millis - start) * kBudgetNanosPerMilli;
  // Each level halves the cost. The margin keeps it from flapping.
  const int change = spent > budget ? FloorLog2(spent / budget) + 1
                                    : -FloorLog2(budget * 4 / 5 / (spent + 1));
  level_.store(std::clamp(level_.load(kRelaxed) + change, 0, kMostLevel),
               kRelaxed);
}

}  // namespace heldmem
