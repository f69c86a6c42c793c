// Where the user is in the table, which holds while the figures change.

#ifndef HELDMEM_CLI_TOP_CURSOR_H_
#define HELDMEM_CLI_TOP_CURSOR_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/top/live_figures.h"

namespace heldmem::cli {

enum class SortKey : uint8_t { kHeld, kGrowth, kAllocation, kBlocks, kName };

class Cursor {
 public:
  // Indices of the rows that have something to show, in order.
  std::vector<size_t> Order(const std::vector<HolderRow>& rows) const;
  // The position of the selected row in `order`. It is the first until the user
  // moves, and then stays with its holder.
  size_t Position(const std::vector<HolderRow>& rows,
                  const std::vector<size_t>& order) const;

  void SortBy(SortKey key);
  // Through the table, or through the open holder's stacks.
  void Move(const std::vector<HolderRow>& rows, ptrdiff_t steps);
  void Open(const std::vector<HolderRow>& rows);
  void Close() { open_ = false; }

  SortKey key() const { return key_; }
  // The holder whose stacks are shown.
  std::optional<std::string> opened() const {
    return open_ ? selected_ : std::nullopt;
  }
  // The first line of them to show, now that it can be `most` at most.
  size_t Scroll(size_t most);

 private:
  SortKey key_ = SortKey::kHeld;
  std::optional<std::string> selected_;
  bool open_ = false;
  ptrdiff_t scroll_ = 0;
};

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_TOP_CURSOR_H_
