// Runs a command so that none of the processes that it starts can get away.

#ifndef HELDMEM_PROCESS_LAUNCH_JOB_H_
#define HELDMEM_PROCESS_LAUNCH_JOB_H_

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace heldmem::process {

// An environment, by name.
using Variables = std::map<std::string, std::string>;

struct Ending {
  int wait_status = 0;
  int exec_error = 0;  // If the command never started.
  int64_t millis = 0;  // How long it ran.
};

// Of all the job's processes.
struct Usage {
  double cpu_seconds = 0;
  uint64_t largest_peak = 0;  // RSS of one process; 0 if it is not known.
};

// The command's parent is a keeper process, which adopts orphans. So the job is
// exactly the keeper's descendants, daemons included. The keeper kills them all
// when it is told to, or when this process dies in any way.
class Job {
 public:
  // The command gets a session of its own, so a terminal's signals miss it.
  Job(const std::vector<std::string>& command, const Variables& environment,
      int input, int output);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  pid_t keeper() const { return keeper_; }

  // Set once the command itself has ended.
  std::optional<Ending> ending() const;

  // Whether every process has.
  bool IsOver() const;

  void Signal(int signal) const;

  // Kills what is left, and waits until it is gone.
  Usage Finish();

 private:
  struct SharedState;

  SharedState* shared_;
  pid_t keeper_ = -1;
};

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_LAUNCH_JOB_H_
