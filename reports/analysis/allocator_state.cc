#include "reports/analysis/allocator_state.h"

#include <algorithm>
#include <charconv>
#include <functional>

#include "util/numbers.h"

namespace heldmem::reports {

Setting ParseSetting(std::string_view text) {
  const size_t equals = std::min(text.find('='), text.size());
  Setting setting;
  setting.name = text.substr(0, equals);
  setting.value = text.substr(std::min(equals + 1, text.size()));
  int64_t number = 0;
  const auto [stop, error] =
      std::from_chars(setting.value.begin(), setting.value.end(), number);
  if (error == std::errc() && stop == setting.value.end()) {
    setting.number = number;
  }
  return setting;
}

std::optional<int64_t> InForce(const AllocatorInfo& allocator,
                               std::string_view name) {
  for (const std::string& text : allocator.in_force) {
    const Setting setting = ParseSetting(text);
    if (setting.name == name) return setting.number;
  }
  return std::nullopt;
}

bool HasSetting(const AllocatorInfo& allocator, std::string_view text) {
  return std::ranges::any_of(allocator.settings, [&](const std::string& each) {
    return each.find(text) != std::string::npos;
  });
}

uint64_t LazyFreeOutsideMalloc(const Ledger& ledger) {
  return ledger.mappings >= ledger.lazy_free ? ledger.lazy_free : 0;
}

double Fragmentation(const Ledger& ledger) {
  return Ratio(ledger.malloc_free, ledger.malloc_in_use + ledger.malloc_free);
}

uint64_t KeptBy(const Arena& arena) {
  return arena.free_resident.value_or(arena.free);
}

size_t ArenasKeepingMost(const AllocatorInfo& allocator) {
  constexpr double kMost = 0.9;
  std::vector<uint64_t> kept;
  uint64_t total = 0;
  for (const Arena& arena : allocator.arenas) {
    total += kept.emplace_back(KeptBy(arena));
  }
  std::ranges::sort(kept, std::greater<>());
  size_t count = 0;
  for (uint64_t sum = 0; total > 0 && Ratio(sum, total) < kMost;) {
    sum += kept[count++];
  }
  return count;
}

std::optional<uint64_t> CountedInUse(const AllocatorInfo& allocator) {
  if (allocator.arenas.empty() || allocator.has_guest) return std::nullopt;
  uint64_t bytes = allocator.direct_bytes;
  for (const Arena& arena : allocator.arenas) {
    if (arena.is_estimate) return std::nullopt;
    bytes += arena.in_use;
  }
  return bytes;
}

Arena SumOfArenas(const AllocatorInfo& allocator) {
  const auto add = [](auto& sum, const auto& figure) {
    sum = sum && figure ? std::optional(*sum + *figure) : std::nullopt;
  };
  Arena sum;
  sum.resident = sum.free_resident = sum.threads = 0;
  for (const Arena& arena : allocator.arenas) {
    sum.in_use += arena.in_use;
    sum.free += arena.free;
    sum.is_estimate |= arena.is_estimate;
    add(sum.resident, arena.resident);
    add(sum.free_resident, arena.free_resident);
    add(sum.threads, arena.threads);
    sum.free_by_size.resize(
        std::max(sum.free_by_size.size(), arena.free_by_size.size()));
    for (size_t i = 0; i < arena.free_by_size.size(); ++i) {
      sum.free_by_size[i] += arena.free_by_size[i];
    }
  }
  return sum;
}

}  // namespace heldmem::reports
