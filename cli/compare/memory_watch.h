// Follows the resident memory of a job from outside.

#ifndef HELDMEM_CLI_COMPARE_MEMORY_WATCH_H_
#define HELDMEM_CLI_COMPARE_MEMORY_WATCH_H_

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "cli/compare/experiment.h"
#include "process/tree.h"

namespace heldmem::cli {

class MemoryWatch {
 public:
  // Keeps between half of this and this many points of a long run.
  static constexpr size_t kMaxPoints = 400;

  void Add(double seconds, const process::TreeMemory& memory);
  void AddPoint(const RssPoint& point);

  // The process that was largest at any time; 0 if none was seen.
  pid_t largest() const { return largest_; }
  uint64_t largest_bytes() const { return largest_bytes_; }
  // The last reading that included it.
  const process::TreeMemory& last_with_largest() const {
    return last_with_largest_;
  }

  uint64_t peak() const { return peak_; }
  size_t most_processes() const { return most_processes_; }
  const std::vector<RssPoint>& points() const { return points_; }

 private:
  pid_t largest_ = 0;
  uint64_t largest_bytes_ = 0;
  process::TreeMemory last_with_largest_;
  uint64_t peak_ = 0;
  size_t most_processes_ = 1;
  std::vector<RssPoint> points_;
  double spacing_seconds_ = 0;
};

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_MEMORY_WATCH_H_
