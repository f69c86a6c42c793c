#include "process/follower.h"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <optional>

#include "base/parse.h"
#include "process/proc.h"
#include "process/scope.h"
#include "process/target.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::process {
namespace {

std::optional<ProcessKey> KeyOf(pid_t pid) {
  const ProcessStat stat = ReadStat(pid);
  if (!stat.is_alive) return std::nullopt;
  return ProcessKey{stat.start_ticks, pid};
}

// Empty for a process that is ending.
std::string IdentityOf(pid_t pid) {
  const std::string users = ReadStatus(std::to_string(pid)).user_ids;
  const std::string command_line = ReadProc(pid, "cmdline");
  return users.empty() || command_line.empty() ? ""
                                               : users + "\n" + command_line;
}

std::vector<ProcessKey> ProfiledIn(const Scope& scope) {
  std::vector<ProcessKey> keys;
  try {
    for (const ListedProcess& process : ListProcesses(scope)) {
      if (process.is_profiled) {
        keys.push_back({process.stat.start_ticks, process.pid});
      }
    }
  } catch (const Error&) {
    return {};  // It has just ended.
  }
  return keys;
}

// Oldest first.
std::vector<ProcessKey> FindProfiled(const std::function<bool(pid_t)>& wanted) {
  std::vector<ProcessKey> found;
  for (const std::string& name : ListFolder("/proc")) {
    const std::optional<pid_t> pid = ParsePid(name);
    if (!pid || pid == getpid() || !wanted(*pid)) continue;
    // Another user's maps are hidden. A request will tell.
    const std::string maps = ReadProc(*pid, "maps");
    if (!maps.empty() && !MapsHavePreload(maps)) continue;
    if (const auto key = KeyOf(*pid)) found.push_back(*key);
  }
  std::ranges::sort(found);
  return found;
}

std::vector<ProcessKey> ReadPidFile(const std::string& path) {
  constexpr size_t kMaxBytes = 4 << 10;
  const std::string text =
      ReadUpTo(OpenRegularFile(path), kMaxBytes).value_or("");
  // PostgreSQL's has more lines.
  const std::optional<pid_t> pid =
      ParsePid(Trim(std::string_view(text).substr(0, text.find('\n'))));
  const std::optional<ProcessKey> key = pid ? KeyOf(*pid) : std::nullopt;
  if (!key) return {};
  return {*key};
}

uint64_t NowTicks() {
  return NowMillis(CLOCK_BOOTTIME) * sysconf(_SC_CLK_TCK) / 1000;
}

}  // namespace

Follower::Follower(Kind kind, std::string target)
    : kind_(kind), target_(std::move(target)) {
  if (kind == Kind::kName || kind == Kind::kPidFile) return;
  const pid_t pid = ParsePid(target_).value_or(0);
  const Target process(pid);
  if (kind == Kind::kPid) process.AwaitProfiler();
  last_oldest_ = {ReadStat(pid).start_ticks, pid};
  processes_ = {last_oldest_};
  identity_ = IdentityOf(pid);
  followed_since_ticks_ = NowTicks();
}

std::vector<ProcessKey> Follower::FindSuccessor(
    const std::set<ProcessKey>& taken) {
  if (KeyOf(last_oldest_.pid) == last_oldest_) {
    // Some programs rewrite their command line as they start.
    const std::string identity = IdentityOf(last_oldest_.pid);
    if (!identity.empty()) identity_ = identity;
    return {last_oldest_};
  }
  if (identity_.empty()) return {};
  for (const ProcessKey& key : FindProfiled(
           [this](pid_t pid) { return IdentityOf(pid) == identity_; })) {
    if (key.start_ticks >= followed_since_ticks_ && !taken.contains(key)) {
      followed_since_ticks_ = NowTicks();
      return {key};
    }
  }
  return {};
}

void Follower::Update(const std::set<ProcessKey>& taken) {
  switch (kind_) {
    case Kind::kPid:
    case Kind::kTree:
    case Kind::kCgroup:
      processes_ = FindSuccessor(taken);
      break;
    case Kind::kName:
      processes_ =
          FindProfiled([this](pid_t pid) { return IsNamed(pid, target_); });
      break;
    case Kind::kPidFile:
      processes_ = ReadPidFile(target_);
      break;
  }
  if (processes_.empty()) return;
  restarts_ += last_oldest_.pid != 0 && last_oldest_ != processes_[0];
  last_oldest_ = processes_[0];
  if (kind_ == Kind::kTree || kind_ == Kind::kCgroup) {
    processes_ = ProfiledIn(
        {kind_ == Kind::kTree ? Scope::Kind::kTree : Scope::Kind::kCgroup,
         last_oldest_.pid});
  }
}

}  // namespace heldmem::process
