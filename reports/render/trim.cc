#include "reports/render/trim.h"

#include <fmt/format.h>

#include "util/text.h"

namespace heldmem::reports {
namespace {

// The program runs on meanwhile, and may take more than was given back.
uint64_t Returned(uint64_t before, uint64_t after) {
  return before > after ? before - after : 0;
}

}  // namespace

std::string TrimText(uint64_t before, uint64_t after) {
  const uint64_t returned = Returned(before, after);
  return fmt::format("{} came back: {} resident before, {} after.\n",
                     returned == 0 ? "Nothing" : FormatSize(returned),
                     FormatSize(before), FormatSize(after));
}

std::string TrimJson(uint64_t before, uint64_t after) {
  return fmt::format(R"({{"before":{},"after":{},"returned":{}}})"
                     "\n",
                     before, after, Returned(before, after));
}

}  // namespace heldmem::reports
