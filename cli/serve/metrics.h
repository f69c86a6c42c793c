// Snapshots in Prometheus's text format. docs/monitoring.md lists the metrics.

#ifndef HELDMEM_CLI_SERVE_METRICS_H_
#define HELDMEM_CLI_SERVE_METRICS_H_

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "reports/findings/service.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::cli {

// Samples, which the format wants grouped by their metric.
class Metrics {
 public:
  // `snapshot` has been symbolized. Names at most `top_sites` sites.
  void AddProcess(std::string_view target, pid_t pid,
                  const reports::Snapshot& snapshot, size_t top_sites);

  struct Health {
    size_t processes = 0;
    size_t answering = 0;
    uint64_t restarts = 0;
    uint64_t requests = 0;
    uint64_t failures = 0;
  };
  void AddTarget(std::string_view target, const Health& health);

  // For a target of several processes. `sum` is as JudgeService made it.
  void AddService(std::string_view target, const reports::Service& service,
                  const reports::Snapshot& sum);

  void Add(const Metrics& other);

  std::string Text() const;

 private:
  void Add(std::string_view name, const std::string& labels, double value);
  void AddFindings(std::string_view prefix, const std::string& labels,
                   const std::vector<reports::Finding>& findings);

  std::map<std::string, std::string, std::less<>> lines_;  // By metric.
};

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_SERVE_METRICS_H_
