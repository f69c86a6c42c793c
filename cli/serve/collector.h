// Stands between any number of scrapes and the processes that they are about.

#ifndef HELDMEM_CLI_SERVE_COLLECTOR_H_
#define HELDMEM_CLI_SERVE_COLLECTOR_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "cli/serve/follower.h"
#include "cli/serve/metrics.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

struct CollectorOptions {
  // The least time between two requests to one process.
  int64_t interval_millis = 10'000;
  int64_t timeout_millis = 5000;  // Prometheus waits for twice that.
  size_t top_sites = 10;
  std::vector<std::string> debug_folders;
};

// The outcome of one request, which never changes.
struct Reading {
  std::string target;
  pid_t pid = 0;
  std::optional<Snapshot> snapshot;
  std::string error;  // If there is no snapshot.
  Metrics metrics;
  int64_t stale_at_millis = 0;
};

using Readings = std::vector<std::shared_ptr<const Reading>>;

struct Collection {
  Readings readings;
  std::string metrics;
};

// Thread-safe. A process is asked only when somebody wants to know.
class Collector {
 public:
  Collector(std::vector<Follower> followers, CollectorOptions options);

  std::shared_ptr<const Collection> Collect();

 private:
  using Owners = std::map<ProcessKey, size_t>;  // Indices of followers.

  Owners FindProcesses();
  void Refresh(const Owners& owners);
  void Summarize(const Owners& owners);

  const CollectorOptions options_;
  // Guards the rest. It is held during requests, so that scrapes that come
  // meanwhile share the answers.
  std::mutex mutex_;
  std::vector<Follower> followers_;
  std::vector<Metrics::Health> health_;  // Of each follower.
  std::map<ProcessKey, std::shared_ptr<const Reading>> readings_;
  std::shared_ptr<const Collection> collection_;
  int64_t look_again_at_millis_ = 0;
  bool told_of_too_many_ = false;
};

}  // namespace heldmem::reports

#endif  // HELDMEM_CLI_SERVE_COLLECTOR_H_
