// The thread of `heldmem top` that asks the process, so that the screen never
// waits for it.

#ifndef HELDMEM_CLI_TOP_MONITOR_H_
#define HELDMEM_CLI_TOP_MONITOR_H_

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cli/top/live_figures.h"
#include "process/poller.h"
#include "process/scope.h"

namespace heldmem::cli {

struct MonitorState {
  uint64_t version = 0;  // Changes with the rest, and once a second.
  std::shared_ptr<const LiveFigures> figures;
  int64_t taken_millis = 0;  // By NowMillis.
  int64_t period_millis = 0;
  std::optional<uint64_t> resident;  // Fresher than in `figures`.
  std::string problem;               // With the last request.
  bool exited = false;
  std::string notice;  // The outcome of SaveSnapshot, for a while.
  std::vector<std::string> saved;
};

class Monitor {
 public:
  // Watches `scope`, or else `pid`. Gets the first figures, or throws Error.
  Monitor(pid_t pid, std::optional<process::Scope> scope, int64_t every_millis,
          int64_t timeout_millis, reports::Naming naming);

  // Goes on until the process exits. The rest is for other threads.
  void Run();

  MonitorState State() const;
  // Has the process write a file, unless that is already under way.
  void SaveSnapshot();

 private:
  template <typename Change>
  void Publish(Change change);
  bool HasExited();
  void Refresh();
  void Save();

  const std::optional<process::Scope> scope_;
  const int64_t every_millis_, timeout_millis_;
  process::Poller poller_;  // For a scope, it only keeps the time.
  const reports::Naming naming_;
  RateMeter meter_;

  int64_t notice_until_millis_ = 0;

  mutable std::mutex mutex_;  // Guards what follows; the above is Run's alone.
  std::condition_variable save_wanted_;
  bool saving_ = false;
  MonitorState state_;
};

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_TOP_MONITOR_H_
