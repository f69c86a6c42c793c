// Gets the snapshot that a FILE, DIR or PID on the command line stands for.

#ifndef HELDMEM_REPORTS_CLI_SOURCE_H_
#define HELDMEM_REPORTS_CLI_SOURCE_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

std::optional<pid_t> ParsePid(std::string_view text);

struct Source {
  Snapshot snapshot;  // With its frames symbolized.
  std::string path;   // Empty for a live process.
};

// A file or folder comes before a process of the same name. Of a folder, takes
// the newest snapshot that can be read, and says which on stderr.
Source LoadSource(const std::string& argument,
                  const std::vector<std::string>& debug_folders,
                  int64_t timeout_millis);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_CLI_SOURCE_H_
