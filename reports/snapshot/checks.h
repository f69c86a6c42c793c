// What the parts of the reader use to keep a file within its limits, and its
// references within its tables.

#ifndef HELDMEM_REPORTS_SNAPSHOT_CHECKS_H_
#define HELDMEM_REPORTS_SNAPSHOT_CHECKS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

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

// Turns the ids of a table's entries into their positions.
class IdIndex {
 public:
  explicit IdIndex(const char* noun) : noun_(noun) {}

  void Append(uint64_t id) {
    if (id == dense_ + 1 && sparse_.empty()) {
      ++dense_;
    } else if (id <= dense_ ||
               !sparse_.emplace(id, dense_ + sparse_.size()).second) {
      throw Corrupt(noun_ + " id " + std::to_string(id) + " is not unique");
    }
  }

  uint32_t operator[](uint64_t id) const {
    return id - 1 < dense_ ? id - 1 : FindSparse(id);
  }

 private:
  [[gnu::noinline]] uint32_t FindSparse(uint64_t id) const {
    const auto found = sparse_.find(id);
    if (found == sparse_.end()) {
      throw Corrupt(noun_ + " " + std::to_string(id) + " does not exist");
    }
    return found->second;
  }

  std::string noun_;
  uint64_t dense_ = 0;  // Ids 1 to this came in order, as they usually all do.
  std::unordered_map<uint64_t, uint32_t> sparse_;
};

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_CHECKS_H_
