// What the parts of the reader use to keep a file within its limits.

#ifndef HELDMEM_REPORTS_SNAPSHOT_CHECKS_H_
#define HELDMEM_REPORTS_SNAPSHOT_CHECKS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "reports/snapshot/reader.h"
#include "upb/base/string_view.h"
#include "util/error.h"
#include "util/text.h"

namespace heldmem::reports {

// No sum of a snapshot's figures exceeds this, so analyses cannot overflow.
inline constexpr uint64_t kMaxTotal = uint64_t{1} << 62;

inline Error Corrupt(const std::string& cause) {
  return Error("corrupt snapshot: " + cause);
}

inline void CheckLimit(size_t count, size_t limit, std::string_view noun) {
  if (count > limit) {
    throw Error("over the limit of " + FormatCount(limit, noun));
  }
}

inline std::string_view Text(upb_StringView text) {
  return {text.data, std::min(text.size, kMaxStringBytes)};
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_CHECKS_H_
