#include "cli/compare/snapshots.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "cli/common/output.h"
#include "cli/common/source.h"
#include "process/request.h"
#include "reports/snapshot/folder.h"
#include "reports/snapshot/reader.h"
#include "schema/format.h"
#include "util/error.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

constexpr int64_t kAnswerMillis = 10'000;

void Confirm(const Variant& variant, const reports::Snapshot& snapshot,
             Run& run) {
  run.problem = FindMismatch(variant, snapshot.allocator);
  if (!run.problem.empty()) run.status = Status::kNoEffect;
}

// We write the file, since a server that has changed its user could not.
std::string Keep(const std::string& bytes, const reports::ProcessInfo& process,
                 const std::string& folder) {
  std::string program = process.program;
  std::ranges::replace(program, '/', '_');
  std::string path = folder + "/" +
                     Join({program, std::to_string(process.pid),
                           std::to_string(process.start_millis),
                           std::to_string(process.sequence),
                           std::string(NameOf(reports::Reason::kRequest))},
                          "-")
                         .append(kSnapshotSuffix);
  Output file(path);
  file.Write(bytes);
  file.Finish();
  return path;
}

}  // namespace

void ReadLiveSnapshots(const Variant& variant,
                       const process::TreeMemory& memory, uint64_t idle_millis,
                       const std::string& folder, Run& run) {
  std::vector<std::pair<uint64_t, pid_t>> by_size;
  by_size.reserve(memory.resident.size());
  for (const auto& [pid, bytes] : memory.resident) {
    by_size.emplace_back(bytes, pid);
  }
  std::ranges::sort(by_size, std::greater<>());
  HeapTotals totals;
  for (const auto& [resident, pid] : by_size) {
    const bool is_largest = pid == by_size[0].second;
    std::string bytes;
    reports::Snapshot snapshot;
    try {
      bytes =
          process::RequestSnapshotBytes(process::Target(pid), kAnswerMillis);
      snapshot = reports::DecodeSnapshot(bytes);
    } catch (const Error&) {
      // A helper may have ended. Without the largest, the sums would mislead.
      if (is_largest) return;
      continue;
    }
    const std::string path = Keep(bytes, snapshot.process, folder);
    totals.Add(snapshot);
    if (is_largest) {
      ReadMainProcess(snapshot, path, idle_millis, run);
      Confirm(variant, snapshot, run);
    }
  }
  totals.WriteTo(run);
}

void ReadExitSnapshots(const Variant& variant, const MemoryWatch& watch,
                       const std::string& folder, Run& run) {
  const process::TreeMemory& last = watch.last_with_largest();
  HeapTotals totals;
  // A process may come and go between two readings.
  pid_t largest = watch.largest();
  uint64_t largest_bytes = watch.largest_bytes();
  std::optional<reports::Snapshot> main;
  std::string main_path;
  for (const reports::Series& series : reports::ListSeries(folder)) {
    std::optional<reports::Snapshot> snapshot =
        ReadOrSkip(series.paths.front());
    if (!snapshot ||
        reports::ReasonOf(snapshot->process) != reports::Reason::kExit) {
      continue;
    }
    const auto pid = static_cast<pid_t>(series.pid);
    if (last.resident.contains(pid)) totals.Add(*snapshot);
    const uint64_t resident = reports::ResidentBytes(*snapshot).value_or(0);
    if (pid == largest || resident > largest_bytes) {
      largest = pid;
      largest_bytes = std::max(largest_bytes, resident);
      main = std::move(snapshot);
      main_path = series.paths.front();
    }
  }
  if (!main || !reports::ResidentBytes(*main)) {
    if (last.total > 0) {
      run.figures[Figure::kFinalRss] = static_cast<double>(last.total);
    }
    return;
  }
  // Taking the snapshot is no part of the workload.
  uint64_t resident = *reports::ResidentBytes(*main) -
                      (main->ledger ? main->ledger->profiler : 0);
  if (last.resident.contains(largest)) {
    resident += last.total - last.resident.at(largest);
  } else {
    totals = {};
    totals.Add(*main);
  }
  run.figures[Figure::kFinalRss] = static_cast<double>(resident);
  totals.WriteTo(run);
  ReadMainProcess(*main, main_path, 0, run);
  Confirm(variant, *main, run);
}

}  // namespace heldmem::cli
