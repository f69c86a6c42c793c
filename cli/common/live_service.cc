#include "cli/common/live_service.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "cli/common/output.h"
#include "process/poller.h"
#include "process/request.h"
#include "process/tree.h"
#include "util/error.h"
#include "util/file.h"
#include "util/lists.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

using process::Scope;
using reports::Member;
using State = Member::State;

State StateWithoutAnswer(pid_t pid) {
  if (!process::ReadStat(pid).is_alive) return State::kEnded;
  const char state = process::ReadStatus(std::to_string(pid)).state;
  return state == 'T' || state == 't' ? State::kStopped : State::kSilent;
}

// What is left before the kill, by the snapshot of one of `processes`.
uint64_t RoomIn(const reports::Snapshot& snapshot, size_t processes) {
  const reports::Cgroup cgroup = snapshot.cgroup.value_or(reports::Cgroup());
  const std::optional<reports::Limit> limit = KillLimit(cgroup);
  if (!limit) return UINT64_MAX;
  // Version 1 does not tell the processes' kernel memory from caches.
  const uint64_t each =
      kMiB / 8 +
      (snapshot.timeline.empty() ? 0 : snapshot.timeline.back().page_tables);
  const uint64_t kernel =
      cgroup.kernel_reclaimable
          ? 0
          : std::min(cgroup.kernel.value_or(0), processes * each);
  // The total is current, and the parts may be old.
  const uint64_t used =
      std::max(limit->used + kernel,
               cgroup.usage - std::min(cgroup.usage,
                                       cgroup.page_cache + cgroup.lazy_free +
                                           cgroup.kernel.value_or(0) - kernel));
  return limit->bytes - std::min(limit->bytes, used);
}

// Each process that is asked keeps about 70 KiB, and we keep some too.
constexpr uint64_t kRoomToAsk = 16 * kMiB;
constexpr uint64_t kRoomForDebugFiles = 64 * kMiB;

[[noreturn]] void FailForNoAnswer(const Scope& scope,
                                  const std::vector<Asked>& all) {
  for (const Asked& asked : all) {
    if (!asked.problem.empty()) throw Error(asked.problem);
  }
  if (scope.kind == Scope::Kind::kName && all.empty()) {
    throw Error("no process is named " + scope.name);
  }
  throw Error(
      (scope.kind == Scope::Kind::kName
           ? "no process named " + scope.name
           : std::string("no process in the ") +
                 (scope.kind == Scope::Kind::kTree ? "tree" : "cgroup") +
                 " of pid " + std::to_string(scope.pid)) +
      " is profiled and yours to ask; use `heldmem attach` with the same flag, "
      "or start it with `heldmem run`");
}

Option PidScopeOption(std::string names, std::string help, Scope::Kind kind,
                      std::optional<Scope>& scope) {
  return {std::move(names), "PID", std::move(help), "a process id",
          [kind, &scope](const std::string& text) {
            const pid_t pid = process::ParsePid(Trim(text)).value_or(0);
            if (scope) {
              throw UsageError("give one of --tree, --name and --cgroup");
            }
            scope = {kind, pid};
            return pid != 0;
          }};
}

}  // namespace

bool HasRoomToAsk(const reports::Snapshot& snapshot, size_t processes) {
  return RoomIn(snapshot, processes) > kRoomToAsk;
}

Member MemberOf(const process::ListedProcess& listed) {
  return {.pid = static_cast<uint32_t>(listed.pid),
          .parent_pid = static_cast<uint32_t>(listed.stat.parent),
          .program = listed.name,
          .state = listed.is_profiled ? State::kSpared : State::kUnprofiled,
          .age_millis = process::AgeMillis(listed.stat),
          .has_reaped = listed.stat.has_reaped,
          .resident = listed.resident};
}

std::vector<Option> ScopeOptions(std::optional<Scope>& scope) {
  return {
      PidScopeOption("--tree", "This process and its descendants",
                     Scope::Kind::kTree, scope),
      {"--name", "NAME", "Every process of this name", "a program's name",
       [&scope](const std::string& text) {
         if (scope) throw UsageError("give one of --tree, --name and --cgroup");
         scope = {Scope::Kind::kName, 0, std::string(BaseName(Trim(text)))};
         return !scope->name.empty();
       }},
      PidScopeOption("--cgroup", "Every process in this one's memory cgroup",
                     Scope::Kind::kCgroup, scope)};
}

void RequirePidOrScope(std::string_view argument, bool has_argument,
                       const std::optional<Scope>& scope) {
  if (has_argument != scope.has_value()) return;
  throw UsageError(std::string(argument) +
                   (has_argument
                        ? " does not go with --tree, --name or --cgroup"
                        : " is required, or --tree, --name or --cgroup"));
}

std::vector<Asked> AskEach(const Scope& scope, int64_t timeout_millis,
                           const std::function<bool(const Turn&)>& ask) {
  std::vector<Asked> all =
      Map(process::ListProcesses(scope),
          [](const auto& listed) { return Asked{MemberOf(listed), ""}; });
  std::vector<Asked*> order;
  for (Asked& asked : all) {
    if (asked.member.state == State::kSpared) order.push_back(&asked);
  }
  // The largest come first, in case not all can be asked.
  std::ranges::stable_sort(order, std::greater<>(), [](const Asked* asked) {
    return asked->member.resident;
  });
  std::atomic<bool> goes_on = true;  // It orders nothing.
  process::AskInTurn(order.size(), [&](size_t i) {
    auto& [member, problem] = *order[i];
    if (!goes_on) return;
    const auto pid = static_cast<pid_t>(member.pid);
    const auto by_size =
        static_cast<int64_t>(3000 + member.resident / kMiB * 4);
    try {
      if (!ask({process::Target(pid),
                timeout_millis == 0 ? by_size : timeout_millis, all.size()})) {
        goes_on = false;
      }
      member.state = State::kAnswered;
    } catch (const std::exception& error) {
      member.state = StateWithoutAnswer(pid);
      problem = error.what();
    }
  });
  return all;
}

bool TellProblems(const Scope& scope, const std::vector<Asked>& all) {
  if (std::ranges::none_of(all, [](const Asked& asked) {
        return asked.member.state == State::kAnswered;
      })) {
    FailForNoAnswer(scope, all);
  }
  const size_t spared = std::ranges::count_if(all, [](const Asked& asked) {
    return asked.member.state == State::kSpared;
  });
  if (spared > 0) {
    Tell("not asking " + FormatCount(spared, "process") +
         ", since the container is near its limit");
  }
  bool all_answered = spared == 0;
  for (const auto& [member, problem] : all) {
    if (problem.empty()) continue;
    Tell(problem);
    all_answered &= !member.IsRunning();
  }
  return all_answered;
}

Written SnapshotEach(const Scope& scope, int64_t timeout_millis) {
  std::mutex mutex;  // Guards the paths.
  Written written;
  written.asked = AskEach(scope, timeout_millis, [&](const Turn& turn) {
    const auto& [target, timeout, processes] = turn;
    const std::string path = process::RequestSnapshotFile(target, timeout);
    const std::optional<reports::Snapshot> snapshot = ReadOrSkip(path);
    const std::scoped_lock lock(mutex);
    written.paths.push_back(path);
    return !snapshot || HasRoomToAsk(*snapshot, processes);
  });
  std::ranges::sort(written.paths);
  return written;
}

void Measure(Member& member) {
  // Of more, the kernel's count would hold the process up for too long.
  constexpr uint64_t kMostBytes = 4096 * kMiB;
  const auto pid = static_cast<pid_t>(member.pid);
  const std::optional<process::Share> share =
      member.resident > kMostBytes ? std::nullopt : process::ReadShare(pid);
  if (share) {
    member.resident = share->resident;
    member.pss = share->pss;
    member.unshared = share->unshared;
    member.anonymous_pss = share->anonymous_pss;
  } else if (!process::ReadStat(pid).is_alive) {
    member.state = State::kEnded;
    member.resident = 0;
  } else if (member.state != State::kAnswered) {
    member.pss = member.unshared = member.resident;
    member.pss_is_estimate = member.resident > 0;
  }
}

Source LoadService(const Scope& scope, int64_t timeout_millis,
                   const std::vector<std::string>& debug_folders,
                   const reports::Naming& naming) {
  std::mutex mutex;  // Guards the next two, and has one decoded at a time.
  uint64_t room = UINT64_MAX;
  std::map<uint32_t, std::pair<reports::Snapshot, std::string>> answers;
  const std::vector<Asked> all =
      AskEach(scope, timeout_millis, [&](const Turn& turn) {
        const auto& [target, timeout, processes] = turn;
        const std::string bytes =
            process::RequestSnapshotBytes(target, timeout);
        const std::scoped_lock lock(mutex);
        const auto [entry, added] = answers.try_emplace(
            target.pid(), DecodeAnswer(bytes), target.ProcPath("root"));
        room = std::min(room, RoomIn(entry->second.first, processes));
        return room > kRoomToAsk;
      });
  std::vector<Member> members = Map(all, &Asked::member);
  process::AskInTurn(members.size(), [&](size_t i) { Measure(members[i]); });
  // Those that only passed by would be noise.
  std::erase_if(members, [&](const Member& member) {
    return member.resident == 0 && member.pss == 0 &&
           std::ranges::any_of(all, [&](const Asked& asked) {
             return asked.member.pid == member.pid &&
                    asked.member.state == State::kUnprofiled;
           });
  });

  std::vector<reports::Snapshot*> snapshots;
  reports::DebugSearch search = {debug_folders, ""};
  for (const Member& member : members) {
    const auto found = answers.find(member.pid);
    snapshots.push_back(found == answers.end() ? nullptr
                                               : &found->second.first);
    if (snapshots.back() != nullptr && member.IsRunning() &&
        search.process_root.empty()) {
      search.process_root = found->second.second;
    }
  }
  search.is_off = room < kRoomForDebugFiles;
  if (search.process_root.empty() && scope.kind != Scope::Kind::kAll) {
    FailForNoAnswer(scope, all);
  }
  return JudgeSnapshots(std::move(members), snapshots,
                        scope.kind == Scope::Kind::kCgroup, search, naming);
}

reports::History::Descendants ProfiledDescendants(pid_t root) {
  reports::History::Descendants found = {static_cast<uint32_t>(root)};
  try {
    for (const auto& listed :
         process::ListProcesses({Scope::Kind::kTree, root})) {
      if (!listed.is_profiled || listed.pid == root) continue;
      Member member = MemberOf(listed);
      Measure(member);
      ++found.count;
      found.pss += member.pss;
    }
  } catch (const Error&) {
    return found;  // It has ended since it answered.
  }
  return found;
}

}  // namespace heldmem::cli
