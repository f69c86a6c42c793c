#include "allocator/memory/huge_page_waste.h"

#include <algorithm>
#include <span>

#include "base/hash_index.h"
#include "base/kernel_copy.h"
#include "platform/cpu.h"
#include "platform/page.h"

namespace heldmem {
namespace {

constexpr uint64_t kHugeSamples = 64;
constexpr uint64_t kSmallSamples = 16;  // In each of those.
// Of those, so many at most are read from end to end and found to be empty.
constexpr int kMostEmptyReadings = 8;

bool IsZeros(uintptr_t page) {
  uint64_t words[kSmallestPageSize / sizeof(uint64_t)];
  for (uintptr_t at = page; at < page + PageSize(); at += sizeof words) {
    const iovec piece = {reinterpret_cast<void*>(at), sizeof words};
    GatherThroughKernel({&piece, 1}, words);
    if (std::ranges::any_of(words, [](uint64_t word) { return word != 0; })) {
      return false;
    }
  }
  return true;
}

class Sampler {
 public:
  uint64_t WasteIn(uintptr_t huge_page) {
    const uint64_t stride = HugePageSize() / kSmallSamples;
    uint64_t waste = 0;
    for (uint64_t i = 0; i < kSmallSamples; ++i) {
      const uint64_t offset = PageStart(Draw(stride));
      if (IsZeros(huge_page + i * stride + offset)) waste += stride;
    }
    return waste == HugePageSize() && IsEmpty(huge_page) ? 0 : waste;
  }

  // The same in every snapshot, so that the estimate moves only if memory does.
  uint64_t Draw(uint64_t bound) { return (SpreadBits(++draws_) >> 32) % bound; }

 private:
  // A huge page with nothing in it was filled with zeros on purpose, and small
  // pages would be as resident.
  bool IsEmpty(uintptr_t huge_page) {
    if (empty_readings_ == kMostEmptyReadings) return true;
    // From both ends, where headers and stacks are.
    for (uint64_t offset = 0; offset < HugePageSize() / 2;
         offset += PageSize()) {
      if (!IsZeros(huge_page + offset) ||
          !IsZeros(huge_page + HugePageSize() - PageSize() - offset)) {
        return false;
      }
    }
    ++empty_readings_;
    return true;
  }

  uint64_t draws_ = 0;
  int empty_readings_ = 0;
};

// Visits the aligned stretches that are wholly resident. Those among them that
// are not huge pages were touched throughout, and show no waste.
template <typename Visit>
void ForEachFullStretch(AddressRange range, Residency& residency, Visit visit) {
  const uint64_t size = HugePageSize();
  for (uintptr_t at = range.start;
       (at = residency.NextStretch({at, range.end})) < range.end; at += size) {
    if (residency.ResidentBytes({at, at + size}) == size) visit(at);
  }
}

}  // namespace

uint64_t EstimateHugePageWaste(const StableVector<Region>& regions,
                               Residency& residency) {
  if (!residency.available()) return 0;
  const auto for_each_stretch = [&](auto visit) {
    for (uint32_t i = 0; i < regions.size(); ++i) {
      if (regions[i].huge == 0 || !regions[i].accessible) continue;
      ForEachFullStretch(regions[i].range, residency, visit);
    }
  };
  uint64_t count = 0, huge = 0;
  for_each_stretch([&](uintptr_t) { ++count; });
  for (uint32_t i = 0; i < regions.size(); ++i) huge += regions[i].huge;

  // One stretch is drawn from each run of `weight`, and stands for it.
  const uint64_t weight = (count + kHugeSamples - 1) / kHugeSamples;
  Sampler sampler;
  uint64_t index = 0, drawn = 0, run = 0, waste = 0;
  for_each_stretch([&](uintptr_t stretch) {
    if (index == count) return;  // The program has touched more since.
    if (index % weight == 0) {
      run = std::min(weight, count - index);
      drawn = index + sampler.Draw(run);
    }
    if (index++ == drawn) waste += run * sampler.WasteIn(stretch);
  });
  return std::min(waste, huge);
}

}  // namespace heldmem
