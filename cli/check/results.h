// The results of `heldmem check`, for people, scripts and CI servers.

#ifndef HELDMEM_CLI_CHECK_RESULTS_H_
#define HELDMEM_CLI_CHECK_RESULTS_H_

#include <string>
#include <vector>

#include "cli/check/gate.h"

namespace heldmem::cli {

struct CheckResults {
  std::vector<CheckedProcess> processes;
  int command_status = 0;  // As a shell would show it.
  std::string problem;     // Why the run as a whole could not be checked.

  bool Has(Outcome::Status status) const;
  // "failed", "unknown" or "passed".
  std::string_view Word() const;
};

std::string ResultsAsText(const CheckResults& results);
std::string ResultsAsJson(const CheckResults& results);
std::string ResultsAsJunit(const CheckResults& results);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_CHECK_RESULTS_H_
