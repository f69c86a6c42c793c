// The folder that a run's snapshots go to, and which files in it are the run's.

#ifndef HELDMEM_PROCESS_LAUNCH_RUN_FOLDER_H_
#define HELDMEM_PROCESS_LAUNCH_RUN_FOLDER_H_

#include <sys/types.h>

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "reports/snapshot/snapshot.h"
#include "reports/util/file.h"

namespace heldmem::reports {

// The default snapshot folder, made if need be. Throws Error if it is a link or
// someone else could write to it.
std::string PrivateFolder();

// The last snapshot of one process.
struct LastSnapshot {
  std::string path;
  ProcessInfo process;
  uint64_t held_bytes = 0;
};

struct RunSnapshots {
  std::vector<LastSnapshot> processes;  // The one that holds most comes first.
  std::vector<std::string> errors;      // One for each damaged file.
};

// A snapshot does not say which run it came from, so a run has its folder to
// itself: while one holds the lock, others get a subfolder each.
class RunFolder {
 public:
  // Makes `path` if need be. Throws Error if it cannot be written to.
  explicit RunFolder(const std::string& path);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  // Absolute.
  const std::string& path() const { return path_; }

  // What `command` and the processes that it started have left since.
  RunSnapshots Collect(pid_t command) const;

 private:
  std::string path_;
  Descriptor lock_;
  bool is_subfolder_ = false;
  int64_t start_millis_;
  std::set<std::string, std::less<>> earlier_names_;
};

}  // namespace heldmem::reports

#endif  // HELDMEM_PROCESS_LAUNCH_RUN_FOLDER_H_
