// Gets the snapshots that FILE, DIR and PID on the command line stand for.

#ifndef HELDMEM_CLI_SOURCE_H_
#define HELDMEM_CLI_SOURCE_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/analysis/history.h"
#include "reports/snapshot/snapshot.h"
#include "reports/symbols/debug_files.h"

namespace heldmem::reports {

std::optional<pid_t> ParsePid(std::string_view text);

struct Source {
  Snapshot snapshot;
  std::string path;  // Empty for a live process, and for a sum.
  History history = {};
};

// Reads arguments without symbolizing them.
class SourceReader {
 public:
  SourceReader(const std::vector<std::string>& debug_folders,
               int64_t timeout_millis);

  // A file or folder comes before a process of the same name. Of a folder,
  // takes the last snapshot of the largest process that ran until the end,
  // says which on stderr, and fills in `other_runs`.
  Source Read(const std::string& argument);

  // The paths of the process that the last call chose in a folder, newest
  // first.
  const std::vector<std::string>& series_paths() const { return series_paths_; }

  // Also looks in the root of a live process that was read.
  const DebugSearch& search() const { return search_; }

  void set_quiet(bool quiet) { quiet_ = quiet; }

 private:
  Source ReadFolder(const std::string& folder);

  DebugSearch search_;
  int64_t timeout_millis_;
  bool quiet_ = false;
  std::vector<std::string> series_paths_;
};

// Nothing, and a warning on stderr, if the file cannot be read.
std::optional<Snapshot> ReadOrSkip(const std::string& path);

}  // namespace heldmem::reports

#endif  // HELDMEM_CLI_SOURCE_H_
