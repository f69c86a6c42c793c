// Runs the workload once, under one variant.

#ifndef HELDMEM_CLI_COMPARE_TRIAL_H_
#define HELDMEM_CLI_COMPARE_TRIAL_H_

#include <cstdint>
#include <string>
#include <vector>

#include "cli/compare/experiment.h"
#include "cli/compare/progress.h"

namespace heldmem::cli {

// Long enough for jemalloc's default decay, of ten seconds.
inline constexpr int64_t kDefaultIdleMillis = 12'000;

// Zero and empty mean that the flag was not given.
struct Workload {
  std::vector<std::string> command;
  std::string ready_command;
  std::string ready_text;
  uint16_t ready_port = 0;
  std::string load;
  int64_t duration_millis = 0;
  int64_t idle_millis = -1;  // Negative if it was not given.
  int64_t timeout_millis = 0;
  uint64_t max_rss = 0;

  bool HasReadyCheck() const {
    return !ready_command.empty() || !ready_text.empty() || ready_port != 0;
  }
  bool IsServer() const {
    return HasReadyCheck() || !load.empty() || duration_millis > 0 ||
           idle_millis >= 0;
  }
  int64_t IdleMillis() const {
    if (!IsServer()) return 0;
    return idle_millis >= 0 ? idle_millis : kDefaultIdleMillis;
  }
};

// Thrown when SIGINT, SIGTERM or SIGHUP arrives.
struct Interruption {
  int signal;
};

// From now on, those signals wait until a trial looks for them.
void DeferInterruptions();

struct TrialPlan {
  const Workload& workload;
  const Variant& variant;
  Variables environment;
  std::string folder;    // For its snapshots and output.
  int64_t limit_millis;  // Not counting --duration and idling.
};

// Throws Error if no variant could do better, as when there is no such command.
// No process is left, however it ends.
Run RunTrial(const TrialPlan& plan, Progress& progress);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_TRIAL_H_
