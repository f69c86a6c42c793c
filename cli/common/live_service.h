// Asks the processes of a service, and judges it.

#ifndef HELDMEM_CLI_COMMON_LIVE_SERVICE_H_
#define HELDMEM_CLI_COMMON_LIVE_SERVICE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/common/command.h"
#include "cli/common/source.h"
#include "process/scope.h"
#include "process/target.h"

namespace heldmem::cli {

// --tree, --name and --cgroup.
std::vector<Option> ScopeOptions(std::optional<process::Scope>& scope);

// For a command that takes either a PID or one of those. Throws UsageError
// unless it was given one.
void RequirePidOrScope(std::string_view argument, bool has_argument,
                       const std::optional<process::Scope>& scope);

// Whether the container of so many `processes` can afford that more are asked,
// by the snapshot of one.
bool HasRoomToAsk(const reports::Snapshot& snapshot, size_t processes);

// It has not been asked, nor measured.
reports::Member MemberOf(const process::ListedProcess& listed);

struct Asked {
  reports::Member member;
  std::string problem;  // Why it gave no answer.
};

struct Turn {
  process::Target target;
  int64_t timeout_millis;
  size_t processes;  // In the whole scope.
};

// Calls `ask` for each profiled process of `scope`, on several threads. It may
// throw Error, and returns false to spare the rest. A `timeout_millis` of 0
// means one that suits the process's size.
std::vector<Asked> AskEach(const process::Scope& scope, int64_t timeout_millis,
                           const std::function<bool(const Turn&)>& ask);

// Says on stderr who gave no answer, and returns whether all did. Throws Error
// if none did.
bool TellProblems(const process::Scope& scope, const std::vector<Asked>& all);

struct Written {
  std::vector<std::string> paths;
  std::vector<Asked> asked;
};
Written SnapshotEach(const process::Scope& scope, int64_t timeout_millis);

// Sets its figures from /proc, where that can be read at no harm.
void Measure(reports::Member& member);

// Unless `scope` is all processes, throws Error if none answers.
Source LoadService(const process::Scope& scope, int64_t timeout_millis,
                   const std::vector<std::string>& debug_folders,
                   const reports::Naming& naming);

reports::History::Descendants ProfiledDescendants(pid_t root);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMMON_LIVE_SERVICE_H_
