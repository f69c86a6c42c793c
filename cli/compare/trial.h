// Runs the workload once, under one variant.

#ifndef HELDMEM_CLI_COMPARE_TRIAL_H_
#define HELDMEM_CLI_COMPARE_TRIAL_H_

#include <cstdint>
#include <string>

#include "cli/compare/experiment.h"
#include "cli/compare/progress.h"
#include "cli/compare/workload.h"

namespace heldmem::cli {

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
