// The little of protobuf's wire format that is read without upb.

#ifndef HELDMEM_REPORTS_SNAPSHOT_WIRE_H_
#define HELDMEM_REPORTS_SNAPSHOT_WIRE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heldmem::reports {

std::optional<uint64_t> TakeVarint(std::string_view& bytes);

// A parsed sample takes ten times its bytes, and upb parses only whole
// messages. So they are set apart, to be parsed one at a time.
struct SplitProfile {
  // Throws Error if there are more than `most_samples`.
  SplitProfile(std::string_view bytes, size_t most_samples);

  std::vector<std::string_view> samples;
  std::string rest;
};

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_WIRE_H_
