// Stands between any number of scrapes and the processes that they are about.
// However many come, no process is asked before it is due.

#ifndef HELDMEM_CLI_SERVE_COLLECTOR_H_
#define HELDMEM_CLI_SERVE_COLLECTOR_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "cli/serve/metrics.h"
#include "process/follower.h"
#include "process/poller.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::cli {

inline constexpr size_t kMaxProcesses = 4096;

struct CollectorOptions {
  // The least time between two requests to one process.
  int64_t interval_millis = 10'000;
  int64_t timeout_millis = 5000;  // Prometheus waits for twice that.
  size_t top_sites = 10;
  std::vector<std::string> debug_folders;
  reports::Naming naming;
};

// The outcome of one request, which never changes.
struct ProcessReport {
  std::string target;
  pid_t pid = 0;
  std::optional<reports::Snapshot> snapshot;
  std::string error;  // If there is no snapshot.
  Metrics metrics;
};

using ProcessReports = std::vector<std::shared_ptr<const ProcessReport>>;

struct Collection {
  ProcessReports latest;
  std::string metrics;
};

// Thread-safe. A process is asked only when somebody wants to know.
class Collector {
 public:
  // Without `followers`, each memory cgroup that has a profiled process is a
  // target.
  Collector(std::vector<process::Follower> followers, CollectorOptions options);

  std::shared_ptr<const Collection> Collect();

 private:
  struct Target {
    std::string name;
    std::vector<process::ProcessKey> processes = {};  // Oldest first.
    Metrics::Health health = {};
    Metrics service_metrics = {};
    bool has_room = true;   // For processes that have never been asked.
    bool has_news = false;  // Since its service was judged.
  };

  struct Served {
    process::Poller poller;
    size_t target = 0;
    std::shared_ptr<const ProcessReport> report =
        {};  // Null until it is asked.
  };
  using Entry = std::pair<const process::ProcessKey, Served>;

  void UpdateFollowers();
  void DiscoverTargets();
  void AssignProcesses();
  void AskThoseDue();
  void Ask(const std::vector<Entry*>& batch);
  const ProcessReport* ReportOf(const process::ProcessKey& key) const;
  void JudgeTarget(Target& target);
  void Summarize();

  const CollectorOptions options_;
  // Guards the rest. It is held during requests, so that scrapes that come
  // meanwhile share the answers.
  std::mutex mutex_;
  std::vector<process::Follower> followers_;
  std::vector<Target> targets_;  // One for each follower, if there are any.
  std::map<process::ProcessKey, Served> served_;
  std::shared_ptr<const Collection> collection_;
  int64_t next_search_millis_ = 0;
  bool told_of_too_many_ = false;
};

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_SERVE_COLLECTOR_H_
