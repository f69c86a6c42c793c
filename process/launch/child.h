// Runs a command so that, to it and to our caller, we are not there.

#ifndef HELDMEM_PROCESS_LAUNCH_CHILD_H_
#define HELDMEM_PROCESS_LAUNCH_CHILD_H_

#include <signal.h>
#include <sys/types.h>

#include <string>
#include <vector>

namespace heldmem::process {

// From its start, signals to this process are blocked, and stay so: one that
// was meant for the command must not end us before we have reported.
class Child {
 public:
  // Starts `command` with our environment, descriptors and signal settings.
  explicit Child(const std::vector<std::string>& command);

  pid_t pid() const { return pid_; }

  // The errno of exec, or 0 if the command is running.
  int exec_error() const { return exec_error_; }

  // Passes signals on until the command ends, and returns its wait status.
  int Wait() const;

 private:
  void PassOn(const siginfo_t& info) const;

  pid_t pid_ = -1;
  int exec_error_ = 0;
};

// Dies of the signal in `wait_status`, if any. Otherwise, or if that signal
// cannot kill us, returns the exit status that a shell would show.
int MirrorStatus(int wait_status);

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_LAUNCH_CHILD_H_
