// Tells how far an experiment is, on standard error.

#ifndef HELDMEM_CLI_COMPARE_PROGRESS_H_
#define HELDMEM_CLI_COMPARE_PROGRESS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "cli/compare/experiment.h"

namespace heldmem::cli {

// A line for each finished run. On a terminal, also a line that follows the
// current one.
class Progress {
 public:
  // No run takes less than `least_millis`.
  explicit Progress(int64_t least_millis);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Start(const std::string& name, size_t runs_after);
  void Update(std::string_view phase, uint64_t resident);
  void Finish(const Run& run, size_t runs_after);

 private:
  std::string Counter() const;
  std::string TimeLeft(size_t runs, int64_t elapsed_millis) const;
  void Show(const std::string& line);

  const int64_t least_millis_;
  size_t columns_ = 0;  // 0 unless there is a terminal.
  std::string name_;
  size_t finished_ = 0;
  size_t runs_after_ = 0;
  size_t timed_runs_ = 0;
  int64_t timed_millis_ = 0;
  int64_t start_millis_ = 0;
  int64_t shown_millis_ = 0;
};

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_PROGRESS_H_
