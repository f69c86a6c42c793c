#include "cli/common/source.h"

#include <unistd.h>

#include <set>
#include <utility>

#include "cli/common/output.h"
#include "cli/common/scanning.h"
#include "process/request.h"
#include "process/target.h"
#include "reports/snapshot/folder.h"
#include "reports/snapshot/gzip.h"
#include "reports/snapshot/merger.h"
#include "reports/snapshot/reader.h"
#include "reports/symbols/names.h"
#include "reports/symbols/symbolize.h"
#include "util/error.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

// Of the processes in a folder, so many of the latest are looked at.
constexpr size_t kMostRuns = 50;

reports::Snapshot Ask(const process::Target& target, int64_t timeout_millis,
                      bool scans, size_t most_stacks) {
  const std::string bytes =
      scans ? process::RequestScanBytes(target, timeout_millis,
                                        ScanProgress(target.pid()).Watcher())
            : process::RequestSnapshotBytes(target, timeout_millis);
  try {
    return DecodeAnswer(bytes, most_stacks);
  } catch (const Error& error) {
    throw target.Failure(error.what());
  }
}

// Drops from the front of `paths` those that cannot be read.
std::optional<reports::Snapshot> ReadNewest(std::vector<std::string>& paths) {
  for (; !paths.empty(); paths.erase(paths.begin())) {
    if (std::optional<reports::Snapshot> snapshot = ReadOrSkip(paths.front())) {
      return snapshot;
    }
  }
  return std::nullopt;
}

// The first release does not say what a fork inherited, and rounds its ages. So
// that is taken to be what is about as old as the fork, and its parent holds
// too.
void GuessInherited(const reports::Snapshot& parent, reports::Snapshot& fork,
                    reports::Merger& merger) {
  std::set<uint32_t> held;
  const std::vector<uint32_t> of_parent = merger.Intern(parent);
  for (size_t i = 0; i < of_parent.size(); ++i) {
    if (!parent.stacks[i].held.empty()) held.insert(of_parent[i]);
  }
  const std::vector<uint32_t> of_fork = merger.Intern(fork);
  for (size_t i = 0; i < of_fork.size(); ++i) {
    for (reports::Cohort& cohort : fork.stacks[i].cohorts) {
      cohort.is_inherited |= held.contains(of_fork[i]) &&
                             cohort.age_millis > UptimeMillis(fork) / 25 * 24;
    }
  }
}

// A shell or a health check may write last. A restart is not passed over: it
// has the same name, and began after the other had written its last.
bool Outweighs(const reports::SnapshotSummary& earlier,
               const reports::SnapshotSummary& latest) {
  const bool overlaps = earlier.time_millis >= latest.process.start_millis;
  const uint64_t factor = overlaps ? 1 : 4;
  return (overlaps || earlier.process.program != latest.process.program) &&
         earlier.resident.value_or(0) > factor * latest.resident.value_or(0);
}

}  // namespace

reports::SnapshotSummary SummarizeAsRead(const reports::Snapshot& snapshot,
                                         const std::string& path,
                                         const reports::DebugSearch& search) {
  if (snapshot.process.jvm == reports::Jvm::kNoJvm) {
    return Summarize(snapshot, path);
  }
  reports::Merger copy;
  copy.Become(snapshot);
  reports::Snapshot& named = copy.merged();
  reports::DemangleNames(named);
  // Debug files are slow to read, and add only what a stripped JVM lacks.
  if (!reports::MeasureJvmMemory(named).IsSplit()) Symbolize(named, search);
  return Summarize(named, path);
}

void TellChoice(const Source& source, size_t processes) {
  Tell("using " + source.path +
       (source.history.other_runs.empty()
            ? ""
            : ", one of " + FormatCount(processes, "process")));
}

Source JudgeSnapshots(std::vector<reports::Member> members,
                      const std::vector<reports::Snapshot*>& snapshots,
                      bool is_cgroup, const reports::DebugSearch& search,
                      const reports::Naming& naming) {
  reports::Merger names;
  for (size_t i = 0; i < members.size(); ++i) {
    if (snapshots[i] == nullptr) continue;
    names.Intern(*snapshots[i]);
    const size_t parent = std::ranges::find(members, members[i].parent_pid,
                                            &reports::Member::pid) -
                          members.begin();
    if (snapshots[i]->process.family_start_millis == 0 && parent < i &&
        snapshots[parent] != nullptr) {
      GuessInherited(*snapshots[parent], *snapshots[i], names);
    }
  }
  Symbolize(names.merged(), search);
  for (reports::Snapshot* snapshot : snapshots) {
    if (snapshot == nullptr) continue;
    names.CopyFramesTo(*snapshot);
    snapshot->naming = naming;
  }
  const std::vector<const reports::Snapshot*> named(snapshots.begin(),
                                                    snapshots.end());
  EstimateShares(named, members);
  Source source;
  source.service =
      JudgeService(std::move(members), named, is_cgroup, source.snapshot);
  return source;
}

std::optional<reports::Snapshot> ReadOrSkip(const std::string& path) {
  try {
    return reports::ReadSnapshot(path);
  } catch (const Error& error) {
    Tell(std::string("warning: skipping ") + error.what());
    return std::nullopt;
  }
}

reports::Snapshot DecodeAnswer(std::string_view bytes, size_t most_stacks) {
  try {
    if (bytes.empty()) throw reports::CutShort();
    return reports::DecodeSnapshot(bytes, most_stacks);
  } catch (const reports::CutShort&) {
    throw Error(
        "broke off its snapshot, as at an exit, an exec or a change of rights, "
        "or for lack of a thread");
  } catch (const Error& error) {
    throw Error(std::string("sent a snapshot that cannot be read: ") +
                error.what());
  }
}

reports::Snapshot ReadAnswer(const process::PollResult& result,
                             const std::vector<std::string>& debug_folders,
                             const reports::Naming& naming) {
  reports::Snapshot snapshot = DecodeAnswer(result.answer);
  reports::Symbolize(snapshot, {debug_folders, result.root});
  snapshot.naming = naming;
  return snapshot;
}

SourceReader::SourceReader(const std::vector<std::string>& debug_folders,
                           reports::Naming naming, int64_t timeout_millis)
    : naming_(std::move(naming)), timeout_millis_(timeout_millis) {
  search_.folders = debug_folders;
}

Source SourceReader::ReadFolder(const std::string& folder) {
  if (access(folder.c_str(), R_OK | X_OK) != 0) throw SystemError(folder);
  std::vector<reports::Series> all = reports::FindSeries(folder);
  if (all.empty()) {
    throw Error(folder + ": no snapshots (*.pb.gz) in this folder");
  }

  Source source;
  std::vector<reports::SnapshotSummary>& runs = source.history.other_runs;
  size_t chosen = 0;
  for (reports::Series& series : all) {
    if (runs.size() == kMostRuns) break;
    std::optional<reports::Snapshot> snapshot = ReadNewest(series.paths);
    if (!snapshot) continue;
    runs.push_back(SummarizeAsRead(*snapshot, series.paths.front(), search_));
    if (runs.size() == 1 || Outweighs(runs.back(), runs[chosen])) {
      chosen = runs.size() - 1;
      source.snapshot = std::move(*snapshot);
      series_paths_ = series.paths;
    }
  }
  if (runs.empty()) throw Error(folder + ": none of its snapshots can be read");
  source.path = series_paths_.front();
  runs.erase(runs.begin() + static_cast<ptrdiff_t>(chosen));
  if (!quiet_) TellChoice(source, all.size());
  return source;
}

Source SourceReader::Read(const std::string& argument) {
  Source source = ReadAny(argument);
  source.snapshot.naming = naming_;
  return source;
}

Source SourceReader::ReadAny(const std::string& argument) {
  series_paths_.clear();
  const std::optional<pid_t> pid = process::ParsePid(argument);
  if (pid && access(argument.c_str(), F_OK) != 0) {
    const process::Target target(*pid);
    Source source = {Ask(target, timeout_millis_, scans_, most_stacks_), ""};
    search_.process_root = target.ProcPath("root");
    return source;
  }
  if (IsFolder(argument)) return ReadFolder(argument);
  return {reports::ReadSnapshot(argument, most_stacks_), argument};
}

}  // namespace heldmem::cli
