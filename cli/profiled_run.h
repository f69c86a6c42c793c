// Runs a command under the preload, for `run` and `check`.

#ifndef HELDMEM_CLI_PROFILED_RUN_H_
#define HELDMEM_CLI_PROFILED_RUN_H_

#include <sys/types.h>

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "cli/run_snapshots.h"

namespace heldmem::cli {

// An empty string means that it was not given.
struct Launch {
  std::vector<std::string> command;
  std::string backend;
  std::string folder;
  std::vector<std::pair<std::string, std::string>> variables;
};

struct EndedRun {
  pid_t pid;
  int status;  // As from wait.
  RunSnapshots found;
};

// Returns the command's wait status. Once it has started, an error is only
// told, since its status matters more than our own trouble.
int RunProfiled(const Launch& launch,
                const std::function<void(const EndedRun&)>& report);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_PROFILED_RUN_H_
