#include "reports/snapshot/folder.h"

#include <sys/stat.h>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "schema/format.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

struct ParsedName {
  std::string_view process;  // PROGRAM-PID-START.
  uint64_t pid = 0;
  uint64_t start = 0;
  uint64_t sequence = 0;
};

// From the end, because the program's name may hold dashes.
ParsedName ParseName(std::string_view name) {
  const std::vector<std::string_view> parts = Split(name, "-");
  const size_t count = parts.size();
  if (count < 5) return {.process = name};
  const std::optional<uint64_t> pid = ParseNumber(parts[count - 4]);
  const std::optional<uint64_t> start = ParseNumber(parts[count - 3]);
  const std::optional<uint64_t> sequence = ParseNumber(parts[count - 2]);
  if (!pid || !start || !sequence) return {.process = name};
  return {name.substr(0, parts[count - 2].data() - name.data()), *pid, *start,
          *sequence};
}

struct SeriesFiles {
  std::pair<int64_t, int64_t> last_written;
  uint64_t start = 0;
  uint64_t pid = 0;
  // By sequence number, which unlike a file's time survives copying.
  std::multimap<uint64_t, std::string, std::greater<>> paths;
};

// By the path of their files, up to the sequence number.
using FilesByProcess = std::map<std::string, SeriesFiles>;

std::string PrefixOf(const std::string& folder) {
  return folder.ends_with('/') ? folder : folder + "/";
}

void AddFiles(const std::string& folder, FilesByProcess& groups) {
  const std::string prefix = PrefixOf(folder);
  for (const std::string& name : ListFolder(folder)) {
    if (!name.ends_with(kSnapshotSuffix) && !name.ends_with(".pb")) continue;
    const std::string path = prefix + name;
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) continue;
    const ParsedName parsed = ParseName(name);
    SeriesFiles& group = groups[prefix + std::string(parsed.process)];
    group.last_written = std::max(
        group.last_written, {status.st_mtim.tv_sec, status.st_mtim.tv_nsec});
    group.start = parsed.start;
    group.pid = parsed.pid;
    group.paths.emplace(parsed.sequence, path);
  }
}

std::vector<Series> LatestFirst(const FilesByProcess& groups) {
  std::vector<const SeriesFiles*> ordered;
  ordered.reserve(groups.size());
  for (const auto& [process, group] : groups) ordered.push_back(&group);
  std::ranges::stable_sort(ordered, std::greater<>(),
                           [](const SeriesFiles* group) {
                             return std::tie(group->last_written, group->start);
                           });
  std::vector<Series> result;
  for (const SeriesFiles* group : ordered) {
    Series& series = result.emplace_back();
    series.pid = group->pid;
    for (const auto& [sequence, path] : group->paths) {
      series.paths.push_back(path);
    }
  }
  return result;
}

}  // namespace

std::vector<Series> ListSeries(const std::string& folder) {
  FilesByProcess groups;
  AddFiles(folder, groups);
  return LatestFirst(groups);
}

std::vector<Series> FindSeries(const std::string& folder) {
  FilesByProcess groups;
  AddFiles(folder, groups);
  if (groups.empty()) {
    for (const std::string& name : ListFolder(folder)) {
      if (!name.starts_with('.')) AddFiles(PrefixOf(folder) + name, groups);
    }
  }
  return LatestFirst(groups);
}

}  // namespace heldmem::reports
