#include "cli/run_snapshots.h"
#include <algorithm>
#include <csignal>
#include <functional>
#include "reports/snapshot/folder.h"
#include "reports/snapshot/reader.h"
#include "reports/snapshot/view.h"
#include "util/error.h"

namespace heldmem::cli {
namespace {

bool IsAlive(uint64_t pid) {
  return kill(static_cast<pid_t>(pid), 0) == 0 || errno == EPERM;
}

}  // namespace

RunSnapshots CollectSnapshots(const process::RunFolder& folder, pid_t command) {
  RunSnapshots found;
  for (const reports::Series& series : reports::ListSeries(folder.path())) {
    if (series.pid == 0) continue;
    for (const std::string& path : series.paths) {
      if (folder.HadAlready(BaseName(path))) break;
      try {
        const reports::Snapshot snapshot = reports::ReadSnapshot(path);
        const reports::ProcessInfo& process = snapshot.process;
        // A service that was preloaded by hand may write here too. It started
        // before us, or is still running.
        const bool ours =
            process.pid == static_cast<uint32_t>(command) ||
            (process.start_millis >=
                 static_cast<uint64_t>(folder.start_millis()) &&
             (reports::ReasonOf(process) == reports::Reason::kExit ||
              !IsAlive(process.pid)));
        if (ours) {
          found.processes.push_back(
              {path, process,
               reports::TotalOf(snapshot, reports::View::kHeld).bytes});
        }
        break;
      } catch (const Error& error) {
        found.errors.emplace_back(error.what());
      }
    }
  }
  std::ranges::stable_sort(found.processes, std::greater<>(),
                           &LastSnapshot::held_bytes);
  return found;
}

}  // namespace heldmem::cli
