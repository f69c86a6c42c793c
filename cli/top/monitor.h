// Asks a process for snapshots, at a pace that it can afford.

#ifndef HELDMEM_CLI_TOP_MONITOR_H_
#define HELDMEM_CLI_TOP_MONITOR_H_

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cli/top/reading.h"
#include "process/target.h"

namespace heldmem::reports {

// How long to rest after a request that cost the process `cost_nanos` of CPU.
int64_t RestMillis(int64_t cost_nanos, int64_t least_millis);

struct MonitorState {
  uint64_t version = 0;  // Changes with the rest, and once a second.
  std::shared_ptr<const Reading> reading;
  int64_t reading_millis = 0;  // When it was taken, by NowMillis.
  int64_t period_millis = 0;
  std::optional<uint64_t> resident;  // Fresher than the reading's.
  std::string problem;               // With the last request.
  bool exited = false;
  std::string notice;  // The outcome of SaveSnapshot, for a while.
  std::vector<std::string> saved;
};

class Monitor {
 public:
  // Takes the first reading, or throws Error.
  Monitor(pid_t pid, int64_t every_millis, int64_t timeout_millis);

  // Goes on until the process exits. The rest is for other threads.
  void Run();

  MonitorState State() const;
  // Has the process write a file, unless that is already under way.
  void SaveSnapshot();

 private:
  template <typename Request>
  std::string Paced(Request request);
  template <typename Change>
  void Publish(Change change);
  void TakeReading();
  void Save();

  const Target target_;
  const int64_t every_millis_;
  const int64_t timeout_millis_;
  RateMeter meter_;
  int64_t due_millis_ = 0;
  int64_t notice_until_millis_ = 0;

  mutable std::mutex mutex_;  // Guards the rest.
  std::condition_variable save_wanted_;
  bool saving_ = false;
  MonitorState state_;
};

}  // namespace heldmem::reports

#endif  // HELDMEM_CLI_TOP_MONITOR_H_
