// Resolves the references between the tables of a snapshot file.

#ifndef HELDMEM_REPORTS_SNAPSHOT_ID_INDEX_H_
#define HELDMEM_REPORTS_SNAPSHOT_ID_INDEX_H_

#include <cstdint>
#include <string>
#include <unordered_map>

#include "reports/snapshot/checks.h"

namespace heldmem::reports {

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

#endif  // HELDMEM_REPORTS_SNAPSHOT_ID_INDEX_H_
