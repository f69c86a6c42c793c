// What the commands share that ask for a scan.

#ifndef HELDMEM_CLI_COMMON_SCANNING_H_
#define HELDMEM_CLI_COMMON_SCANNING_H_

#include <cstdint>

#include "process/request.h"
#include "reports/snapshot/snapshot.h"
#include "reports/snapshot/view.h"

namespace heldmem::cli {

// A line on standard error while it lives, if that is a terminal.
class ScanProgress {
 public:
  explicit ScanProgress(pid_t pid);
  ~ScanProgress();
  ScanProgress(const ScanProgress&) = delete;
  ScanProgress& operator=(const ScanProgress&) = delete;

  process::ScanWatcher Watcher() const;

 private:
  pid_t pid_;
  bool is_shown_;
};

// Throws Error unless `snapshot` has `view`.
void RequireView(const reports::Snapshot& snapshot, reports::View view);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMMON_SCANNING_H_
