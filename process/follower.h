// Finds the processes that a target stands for, as they come and go. A pid that
// is used again counts as another process.

#ifndef HELDMEM_PROCESS_FOLLOWER_H_
#define HELDMEM_PROCESS_FOLLOWER_H_

#include <sys/types.h>

#include <compare>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace heldmem::process {

// Unlike a pid, never used twice. Older ones come first.
struct ProcessKey {
  uint64_t start_ticks = 0;
  pid_t pid = 0;

  auto operator<=>(const ProcessKey&) const = default;
};

class Follower {
 public:
  enum class Kind {
    kPid,      // Then its successor: same user, same command line.
    kName,     // Every profiled process of that name.
    kPidFile,  // Whichever process the file names.
    kTree,     // As kPid, with its profiled descendants.
    kCgroup,   // As kPid, with the profiled processes of its cgroup.
  };

  // Throws Error for a pid that is not of a profiled process.
  Follower(Kind kind, std::string target);

  const std::string& target() const { return target_; }

  // How often the oldest process has been replaced.
  uint64_t restarts() const { return restarts_; }

  // The processes as of the last Update, oldest first.
  const std::vector<ProcessKey>& processes() const { return processes_; }

  // No process in `taken` becomes a pid's successor.
  void Update(const std::set<ProcessKey>& taken);

 private:
  std::vector<ProcessKey> FindSuccessor(const std::set<ProcessKey>& taken);

  Kind kind_;
  std::string target_;
  std::vector<ProcessKey> processes_;
  // For a tree or a cgroup, the one that stands for it.
  ProcessKey last_oldest_;
  uint64_t restarts_ = 0;
  // For kPid: its user and command line, and when we began to follow it. A twin
  // that was running by then is another replica.
  std::string identity_;
  uint64_t followed_since_ticks_ = 0;
};

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_FOLLOWER_H_
