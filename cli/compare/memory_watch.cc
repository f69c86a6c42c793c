#include "cli/compare/memory_watch.h"

#include <algorithm>

namespace heldmem::cli {

void MemoryWatch::Add(double seconds, const process::TreeMemory& memory) {
  if (memory.resident.empty()) return;
  for (const auto& [pid, bytes] : memory.resident) {
    if (bytes <= largest_bytes_) continue;
    largest_ = pid;
    largest_bytes_ = bytes;
  }
  if (memory.resident.contains(largest_)) last_with_largest_ = memory;
  peak_ = std::max({peak_, memory.total, memory.highest_mark});
  most_processes_ = std::max(most_processes_, memory.resident.size());
  AddPoint({seconds, memory.total});
}

void MemoryWatch::AddPoint(const RssPoint& point) {
  // The last point is always the latest, and stays once it is far enough on.
  if (points_.size() >= 2 &&
      points_.back().seconds - points_[points_.size() - 2].seconds <
          spacing_seconds_) {
    points_.pop_back();
  }
  if (points_.size() == kMaxPoints) {
    for (size_t i = 0; i < kMaxPoints / 2; ++i) {
      points_[i] = std::ranges::max(points_[2 * i], points_[2 * i + 1], {},
                                    &RssPoint::bytes);
    }
    points_.resize(kMaxPoints / 2);
    spacing_seconds_ = 2 * point.seconds / kMaxPoints;
  }
  points_.push_back(point);
}

}  // namespace heldmem::cli
