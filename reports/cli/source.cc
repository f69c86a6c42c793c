#include "reports/cli/source.h"

#include <unistd.h>

#include <limits>

#include "reports/cli/output.h"
#include "reports/process/request.h"
#include "reports/process/target.h"
#include "reports/snapshot/folder.h"
#include "reports/snapshot/reader.h"
#include "reports/symbols/symbolize.h"
#include "reports/util/error.h"
#include "reports/util/text.h"

namespace heldmem::reports {
namespace {

Source ReadNewest(const std::string& folder) {
  if (access(folder.c_str(), R_OK | X_OK) != 0) throw SystemError(folder);
  const std::vector<Series> all = ListSeries(folder);
  for (const Series& series : all) {
    for (const std::string& path : series.paths) {
      try {
        Source source = {ReadSnapshot(path), path};
        Tell("using " + path +
             (all.size() > 1
                  ? ", the newest of " + FormatCount(all.size(), "process")
                  : ""));
        return source;
      } catch (const Error& error) {
        Tell(std::string("warning: skipping ") + error.what());
      }
    }
  }
  throw Error(folder + (all.empty() ? ": no snapshots (*.pb.gz) in this folder"
                                    : ": none of its snapshots can be read"));
}

Snapshot Ask(const Target& target, int64_t timeout_millis) {
  const std::string bytes = RequestSnapshotBytes(target, timeout_millis);
  try {
    return DecodeSnapshot(bytes);
  } catch (const Error& error) {
    throw target.Failure(std::string("sent a snapshot that cannot be read: ") +
                         error.what());
  }
}

}  // namespace

std::optional<pid_t> ParsePid(std::string_view text) {
  const uint64_t number = ParseNumber(text).value_or(0);
  if (number == 0 || number > std::numeric_limits<pid_t>::max()) {
    return std::nullopt;
  }
  return static_cast<pid_t>(number);
}

Source LoadSource(const std::string& argument,
                  const std::vector<std::string>& debug_folders,
                  int64_t timeout_millis) {
  Source source;
  DebugSearch search;
  search.folders = debug_folders;
  const std::optional<pid_t> pid = ParsePid(argument);
  if (pid && access(argument.c_str(), F_OK) != 0) {
    const Target target(*pid);
    source.snapshot = Ask(target, timeout_millis);
    search.process_root = target.ProcPath("root");
  } else if (IsFolder(argument)) {
    source = ReadNewest(argument);
  } else {
    source = {ReadSnapshot(argument), argument};
  }
  Symbolize(source.snapshot, search);
  return source;
}

}  // namespace heldmem::reports
