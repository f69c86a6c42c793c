#include "reports/analysis/figures.h"

#include <fmt/format.h>

#include <algorithm>

#include "util/text.h"

namespace heldmem::reports {

std::string Percent(uint64_t part, uint64_t whole) {
  const double percent = 100 * Ratio(part, whole);
  if (part > 0 && percent < 1) return "<1%";
  return fmt::format("{:.0f}%",
                     part < whole ? std::min(percent, 99.0) : percent);
}

std::string Margin(const Estimate& estimate) {
  if (estimate.high == estimate.low) return "";
  // An exact total may have cut the upper side short.
  const double percent =
      100 * Ratio(std::max((estimate.high - estimate.low) / 2,
                           estimate.bytes - estimate.low),
                  estimate.bytes);
  return fmt::format("±{:.0f}%", std::clamp(percent, 1.0, 999.0));
}

std::string SizeWithMargin(const Estimate& estimate) {
  const std::string margin = Margin(estimate);
  return FormatSize(estimate.bytes) + (margin.empty() ? "" : " " + margin);
}

std::string FormatRate(double bytes_per_milli) {
  constexpr double kGiB = 1 << 30;
  constexpr std::pair<double, const char*> kUnits[] = {
      {86'400'000, "/day"}, {3'600'000, "/h"}, {60'000, "/min"}, {1000, "/s"}};
  const auto* unit = std::begin(kUnits);
  while (unit + 1 != std::end(kUnits) &&
         bytes_per_milli * unit->first >=
             (unit == kUnits + 2 ? kGiB / 16 : kGiB)) {
    ++unit;
  }
  const double bytes = std::clamp(bytes_per_milli * unit->first, 0.0, 0x1p62);
  return FormatSize(static_cast<uint64_t>(bytes)) + unit->second;
}

std::string Since(uint64_t observed_millis, uint64_t uptime_millis) {
  return Ratio(observed_millis, uptime_millis) >= 0.85
             ? "throughout"
             : "for the last " + FormatDuration(observed_millis);
}

}  // namespace heldmem::reports
