// The folder that a run's snapshots go to, and what was in it before.

#ifndef HELDMEM_PROCESS_LAUNCH_RUN_FOLDER_H_
#define HELDMEM_PROCESS_LAUNCH_RUN_FOLDER_H_

#include <cstdint>
#include <set>
#include <string>

#include <string_view>
#include "util/file.h"

namespace heldmem::process {

// The default snapshot folder, made if need be. Throws Error if it is a link or
// someone else could write to it.
std::string PrivateFolder();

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

  // By the real-time clock.
  int64_t start_millis() const { return start_millis_; }
  // Whether a file of this name was there before the run.
  bool HadAlready(std::string_view name) const {
    return earlier_names_.contains(name);
  }

 private:
  std::string path_;
  Descriptor lock_;
  bool is_subfolder_ = false;
  int64_t start_millis_;
  std::set<std::string, std::less<>> earlier_names_;
};

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_LAUNCH_RUN_FOLDER_H_
