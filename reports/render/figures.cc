#include "reports/render/figures.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/util/text.h"

namespace heldmem::reports {

std::string Percent(uint64_t part, uint64_t whole) {
  const double percent = 100 * Ratio(part, whole);
  if (part > 0 && percent < 1) return "<1%";
  return fmt::format("{:.0f}%",
                     part < whole ? std::min(percent, 99.0) : percent);
}

std::string Margin(const Estimate& estimate) {
  if (estimate.high == estimate.low) return "";
  const double percent =
      50 * Ratio(estimate.high - estimate.low, estimate.bytes);
  return fmt::format("±{:.0f}%", std::clamp(percent, 1.0, 999.0));
}

std::string SizeWithMargin(const Estimate& estimate) {
  const std::string margin = Margin(estimate);
  return FormatSize(estimate.bytes) + (margin.empty() ? "" : " " + margin);
}

}  // namespace heldmem::reports
