// What is known about the memory behind well-known stacks.

#ifndef HELDMEM_REPORTS_ANALYSIS_HINTS_H_
#define HELDMEM_REPORTS_ANALYSIS_HINTS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reports/analysis/jvm_purpose.h"
#include "reports/analysis/profile.h"

namespace heldmem::reports {

// Says what frees the memory. One snapshot cannot show that nothing will.
struct Hint {
  std::string_view kind;  // Empty if there is no hint.
  std::string text;
};

inline constexpr std::string_view kInflaterHint = "inflater";
inline constexpr std::string_view kDirectBufferHint = "direct_buffer";
inline constexpr std::string_view kPoolHint = "netty_pool";

// `site` is a position in `stack`.
Hint HintFor(const Profile& profile, std::span<const uint32_t> stack,
             size_t site);

Hint HintFor(JvmPurpose purpose);

// What would show who makes Python's small objects.
std::string_view HowToSeeObjects(Python python);

// For mappings that a runtime made, by their frames; or empty.
std::string HintForMappings(const std::vector<std::string>& frames);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_HINTS_H_
