#include "allocator/memory/run_picker.h"

#include <cstdint>

#include "gtest/gtest.h"

namespace heldmem {
namespace {

TEST(RunPicker, FewItemsStandForAllWhateverTheirPattern) {
  for (const uint32_t count : {100, 4000, 1'000'000}) {
    for (const uint32_t period : {1, 2, 3, 4}) {
      RunPicker picker;
      uint32_t picks = 0, total = 0;
      for (uint32_t i = 0; i < count; ++i) {
        const uint32_t weight = picker.Next();
        picks += weight > 0;
        if (i % period == 0) total += weight;
      }
      EXPECT_LE(picks, 1700U);
      const double truth = static_cast<double>(count) / period;
      EXPECT_NEAR(total, truth, truth * (period == 1 ? 0.01 : 0.1))
          << count << " " << period;
    }
  }
}

}  // namespace
}  // namespace heldmem
