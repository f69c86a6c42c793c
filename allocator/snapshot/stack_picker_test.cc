#include "allocator/snapshot/stack_picker.h"

#include <cmath>
#include <random>
#include <vector>

#include "allocator/profile/estimate.h"
#include "gtest/gtest.h"

namespace heldmem {
namespace {

using Size = StackPicker::Size;

constexpr int kMost = 500;

// Most hold nothing, and what they allocated has nothing to do with that.
std::vector<Size> ManyStacks(std::mt19937_64& random) {
  std::lognormal_distribution<double> bytes(8, 2);
  std::vector<Size> sizes(20'000);
  for (Size& size : sizes) {
    size.held = random() % 4 == 0 ? bytes(random) : 0;
    size.allocated = bytes(random);
  }
  return sizes;
}

StackPicker PickerOf(const std::vector<Size>& sizes) {
  StackPicker picker;
  for (const Size& size : sizes) picker.Add(size);
  picker.Limit(kMost);
  return picker;
}

TEST(StackPicker, KeepsFewStacksAndEveryLargeOneAsItIs) {
  std::mt19937_64 random(1);
  const std::vector<Size> sizes = ManyStacks(random);
  const StackPicker picker = PickerOf(sizes);
  int kept = 0, large = 0;
  for (const Size& size : sizes) {
    const double weight = picker.WeightOf(size, random());
    kept += weight > 0;
    if (size.held < static_cast<double>(picker.held_interval())) continue;
    ++large;
    EXPECT_EQ(weight, 1);
  }
  EXPECT_GT(large, 10);
  EXPECT_NEAR(kept, kMost * 0.85, kMost * 0.2);
}

TEST(StackPicker, SumsAreUnbiasedAndTheirVariancesTrue) {
  constexpr int kRounds = 200;
  std::mt19937_64 random(2);
  const std::vector<Size> sizes = ManyStacks(random);
  const StackPicker picker = PickerOf(sizes);
  for (const auto figure : {&Size::held, &Size::allocated}) {
    double errors = 0, squares = 0;  // In the standard errors that it claims.
    for (int round = 0; round < kRounds; ++round) {
      Estimate sum;
      double truth = 0;
      for (const Size& size : sizes) {
        truth += size.*figure;
        sum += Estimate{.bytes = size.*figure}.Weighted(
            picker.WeightOf(size, random()));
      }
      const double error = (sum.bytes - truth) / std::sqrt(sum.variance);
      errors += error;
      squares += error * error;
    }
    EXPECT_NEAR(errors / kRounds, 0, 0.25);
    EXPECT_NEAR(squares / kRounds, 1, 0.3);
  }
}

}  // namespace
}  // namespace heldmem
