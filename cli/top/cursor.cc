#include "cli/top/cursor.h"

#include <algorithm>

namespace heldmem::cli {
namespace {

bool ComesBefore(SortKey key, const HolderRow& a, const HolderRow& b) {
  switch (key) {
    case SortKey::kGrowth:
      return a.growth > b.growth;
    case SortKey::kAllocation:
      return a.allocation > b.allocation;
    case SortKey::kBlocks:
      return a.blocks > b.blocks;
    case SortKey::kName:
      return a.name < b.name;
    case SortKey::kHeld:
      break;
  }
  return a.held.bytes > b.held.bytes;
}

}  // namespace

std::vector<size_t> Cursor::Order(const std::vector<HolderRow>& rows) const {
  std::vector<size_t> order;
  for (size_t i = 0; i < rows.size(); ++i) {
    const HolderRow& row = rows[i];
    if (row.held.bytes > 0 || row.allocation > 0 ||
        row.growth.value_or(0) < 0 || row.name == selected_) {
      order.push_back(i);
    }
  }
  std::ranges::stable_sort(order, [&](size_t a, size_t b) {
    return ComesBefore(key_, rows[a], rows[b]);
  });
  return order;
}

size_t Cursor::Position(const std::vector<HolderRow>& rows,
                        const std::vector<size_t>& order) const {
  const auto found = std::ranges::find_if(
      order, [&](size_t i) { return rows[i].name == selected_; });
  return found == order.end() ? 0 : found - order.begin();
}

void Cursor::SortBy(SortKey key) {
  key_ = key;
  selected_.reset();
  open_ = false;
}

void Cursor::Move(const std::vector<HolderRow>& rows, ptrdiff_t steps) {
  if (open_) {
    scroll_ = std::max<ptrdiff_t>(scroll_ + steps, 0);
    return;
  }
  const std::vector<size_t> order = Order(rows);
  if (order.empty()) return;
  const auto position = static_cast<ptrdiff_t>(Position(rows, order));
  selected_ = rows[order[std::clamp<ptrdiff_t>(position + steps, 0,
                                               std::ssize(order) - 1)]]
                  .name;
}

void Cursor::Open(const std::vector<HolderRow>& rows) {
  Move(rows, 0);
  open_ = selected_.has_value();
  scroll_ = 0;
}

size_t Cursor::Scroll(size_t most) {
  scroll_ = std::min(scroll_, static_cast<ptrdiff_t>(most));
  return scroll_;
}

}  // namespace heldmem::cli
