// A live process, seen through /proc. It is never sent a signal that could kill
// it.

#ifndef HELDMEM_PROCESS_TARGET_H_
#define HELDMEM_PROCESS_TARGET_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "process/proc.h"
#include "util/error.h"
#include "util/file.h"

namespace heldmem::process {

// Stays bound to its process even if the pid is reused.
class Target {
 public:
  // Throws Error unless `pid` is a process.
  explicit Target(pid_t pid);

  pid_t pid() const { return pid_; }

  // "pid 12 (java) PROBLEM".
  Error Failure(const std::string& problem) const;

  // Throws Error if the process has exited or is stopped.
  ProcessStatus RunningStatus() const;

  bool HasExited() const;
  std::optional<bool> HasPreload() const;  // Nothing if we may not look.

  // Gives a process that is starting time to become ready for requests. Throws
  // Error if it does not.
  void AwaitProfiler() const;

  // Queues the request signal, unless it might be fatal: then throws Error. The
  // first goes to the main thread, and a repeated one to whichever takes it.
  void SendRequest(uint64_t value, bool is_first) const;

  bool IsOutOfDescriptors() const;

  // The path of an entry such as "root" or "ns/net".
  std::string ProcPath(std::string_view entry) const;

  // Where we find a file that the process knows as `path`.
  std::string PathFromHere(const std::string& path) const;

 private:
  std::optional<std::string> Read(const std::string& entry) const;
  std::string LiveThreadFolder() const;
  bool CatchesRequests() const;
  bool SuitsMainThread() const;
  bool IsEmulated() const;
  int64_t AgeMillis() const;
  std::string ProfiledChildHint() const;

  pid_t pid_;
  Descriptor folder_;
  std::string name_;
};

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_TARGET_H_
