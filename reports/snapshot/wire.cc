#include "reports/snapshot/wire.h"

#include "reports/snapshot/checks.h"

namespace heldmem::reports {

std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

SplitProfile::SplitProfile(std::string_view bytes, size_t most_samples) {
  constexpr uint64_t kSampleTag = 2 << 3 | 2;
  for (std::string_view ahead = bytes; !ahead.empty(); bytes = ahead) {
    const uint64_t tag = TakeVarint(ahead).value_or(7), type = tag & 7;
    const std::optional<uint64_t> number =
        type == 0 || type == 2 ? TakeVarint(ahead) : std::nullopt;
    const uint64_t size = type == 1   ? 8
                          : type == 5 ? 4
                          : !number   ? UINT64_MAX
                          : type == 2 ? *number
                                      : 0;
    if (size > ahead.size()) break;
    if (tag == kSampleTag) {
      samples.push_back(ahead.substr(0, size));
      CheckLimit(samples.size(), most_samples, "stack");
    }
    ahead.remove_prefix(size);
    if (tag != kSampleTag) {
      rest += bytes.substr(0, bytes.size() - ahead.size());
    }
  }
  rest += bytes;  // What is not understood is for upb to refuse.
}

}  // namespace heldmem::reports
