// Gets the snapshots that FILE, DIR and PID on the command line stand for: one,
// a series in time, or a fleet. In a sum, each process counts once.

#ifndef HELDMEM_CLI_COMMON_SOURCE_H_
#define HELDMEM_CLI_COMMON_SOURCE_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "process/poller.h"
#include "reports/analysis/history.h"
#include "reports/findings/report.h"
#include "reports/snapshot/snapshot.h"
#include "reports/symbols/debug_files.h"

namespace heldmem::cli {

struct Source {
  reports::Snapshot snapshot;
  std::string path;  // Empty for a live process, and for a sum.
  reports::History history = {};
  std::optional<reports::Service> service = {};  // If the snapshot is its sum.

  // This must outlive the result.
  reports::Analysis Analyze() const {
    return service ? reports::Analyze(snapshot, history, *service)
                   : reports::Analyze(snapshot, history);
  }
};

// Reads arguments without symbolizing them.
class SourceReader {
 public:
  SourceReader(const std::vector<std::string>& debug_folders,
               reports::Naming naming, int64_t timeout_millis);

  // A file or folder comes before a process of the same name. Of a folder,
  // takes the last snapshot of the largest process that ran until the end,
  // says which on stderr, and fills in `other_runs`.
  Source Read(const std::string& argument);

  // The paths of the process that the last call chose in a folder, newest
  // first.
  const std::vector<std::string>& series_paths() const { return series_paths_; }

  // Also looks in the root of a live process that was read.
  const reports::DebugSearch& search() const { return search_; }

  const reports::Naming& naming() const { return naming_; }

  void set_quiet(bool quiet) { quiet_ = quiet; }
  // Has each live process scanned.
  void set_scans(bool scans) { scans_ = scans; }
  // Has those of a file or a live process folded.
  void set_most_stacks(size_t most) { most_stacks_ = most; }

 private:
  Source ReadAny(const std::string& argument);
  Source ReadFolder(const std::string& folder);

  reports::DebugSearch search_;
  reports::Naming naming_;
  int64_t timeout_millis_;
  size_t most_stacks_ = SIZE_MAX;
  bool quiet_ = false, scans_ = false;
  std::vector<std::string> series_paths_;
};

// Decodes what a process answered. Throws Error with what it did wrong.
reports::Snapshot DecodeAnswer(std::string_view bytes,
                               size_t most_stacks = SIZE_MAX);

// Likewise, and symbolizes it.
reports::Snapshot ReadAnswer(const process::PollResult& result,
                             const std::vector<std::string>& debug_folders,
                             const reports::Naming& naming);

// Of a snapshot that is not symbolized. It takes names to tell a JVM's parts.
reports::SnapshotSummary SummarizeAsRead(const reports::Snapshot& snapshot,
                                         const std::string& path,
                                         const reports::DebugSearch& search);

// Says on stderr which of a folder's `processes` was read.
void TellChoice(const Source& source, size_t processes);

// Symbolizes `snapshots`, of which each member has one or null, and makes a
// service of them.
Source JudgeSnapshots(std::vector<reports::Member> members,
                      const std::vector<reports::Snapshot*>& snapshots,
                      bool is_cgroup, const reports::DebugSearch& search,
                      const reports::Naming& naming);

// Nothing, and a warning on stderr, if the file cannot be read.
std::optional<reports::Snapshot> ReadOrSkip(const std::string& path);

// The last snapshot of one process, with the earlier ones as its history.
// `paths` are newest first, and `last` is the first of them.
Source LoadSeries(Source last, const std::vector<std::string>& paths,
                  const reports::DebugSearch& search);

// One argument gives its own report, with a history if it is a folder. Several
// give their sum, in which each process counts once, or a series if they are
// all of one process. With `every_process`, a folder stands for all of its own.
Source LoadSources(std::vector<std::string> arguments, bool every_process,
                   SourceReader& reader);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMMON_SOURCE_H_
