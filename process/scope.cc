#include "process/scope.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iterator>
#include <optional>
#include <set>
#include <tuple>

#include "process/target.h"
#include "process/tree.h"
#include "schema/request.h"
#include "util/file.h"
#include "util/lists.h"
#include "util/text.h"

namespace heldmem::process {
namespace {

// With a slash at its end. Version 1 comes first, where a machine has both.
// A worker that has changed its user hides its maps, and is then taken to be as
// its parent is. If it is not, the handler is glibc's, which ignores us.
bool IsProfiled(pid_t pid, const ProcessStatus& status, bool parent_is) {
  if (pid == getpid() || kill(pid, 0) != 0 ||
      (status.caught_signals && !status.Catches(request::kRequestSignal))) {
    return false;
  }
  try {
    return Target(pid).HasPreload().value_or(parent_is);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string MemoryCgroupOf(pid_t pid) {
  const std::string text = ReadProc(pid, "cgroup");
  std::string_view path;
  for (const std::string_view line : Split(text, "\n")) {
    const size_t start = line.find(':') + 1, end = line.find(':', start);
    if (end == std::string_view::npos) continue;
    const auto controllers = Split(line.substr(start, end - start), ",");
    const bool is_memory = std::ranges::count(controllers, "memory") > 0;
    if (is_memory || controllers.empty()) path = line.substr(end + 1);
    if (is_memory) break;
  }
  return std::string(path) + (path.empty() || path.ends_with('/') ? "" : "/");
}

bool IsNamed(pid_t pid, std::string_view name) {
  const std::string command_line = ReadProc(pid, "cmdline");
  // A server may write "nginx: worker process" over its arguments.
  const std::string_view first = BaseName(
      std::string_view(command_line).substr(0, command_line.find('\0')));
  return ReadProc(pid, "comm") == std::string(name) + "\n" || first == name ||
         command_line.starts_with(std::string(name) + ": ");
}

std::vector<ListedProcess> ListProcesses(const Scope& scope) {
  using Kind = Scope::Kind;
  std::optional<Target> root;
  if (scope.pid != 0) root.emplace(scope.pid);
  const std::string cgroup =
      scope.kind == Kind::kCgroup ? MemoryCgroupOf(scope.pid) : "";
  if (root && scope.kind == Kind::kCgroup && cgroup.empty()) {
    throw root->Failure("is in no memory cgroup");
  }
  std::vector<pid_t> pids = {scope.pid};
  if (scope.kind == Kind::kTree) {
    std::ranges::copy(DescendantsOf(scope.pid), std::back_inserter(pids));
  } else {
    pids = Map(ListFolder("/proc"), [](const std::string& entry) {
      return ParsePid(entry).value_or(0);
    });
  }
  std::vector<ListedProcess> all;
  for (const pid_t pid : pids) {
    // The cgroup is charged for us too.
    const bool is_in =
        pid != 0 && (scope.kind == Kind::kCgroup
                         ? MemoryCgroupOf(pid).starts_with(cgroup)
                         : pid != getpid() && (scope.kind != Kind::kName ||
                                               IsNamed(pid, scope.name)));
    if (const ProcessStat stat = is_in ? ReadStat(pid) : ProcessStat();
        stat.is_alive) {
      all.push_back({pid, "", stat});
    }
  }
  std::ranges::sort(all, {}, [](const ListedProcess& process) {
    return std::tuple(process.stat.start_ticks, process.pid);
  });
  // A new one may be the child of a vfork, on its way to another program.
  constexpr uint64_t kLeastMillis = 100;
  if (const uint64_t age =
          all.empty() ? kLeastMillis : AgeMillis(all.back().stat);
      age < kLeastMillis) {
    poll(nullptr, 0, static_cast<int>(kLeastMillis - age));
  }
  std::set<pid_t> profiled;
  for (ListedProcess& process : all) {
    const ProcessStatus status = ReadStatus(std::to_string(process.pid));
    process.name = status.name;
    process.resident = status.resident.value_or(0);
    process.is_profiled =
        IsProfiled(process.pid, status, profiled.contains(process.stat.parent));
    if (process.is_profiled) profiled.insert(process.pid);
  }
  return all;
}

}  // namespace heldmem::process
