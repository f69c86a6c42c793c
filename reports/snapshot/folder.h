// Finds the snapshots in a folder, by their names and times alone.

#ifndef HELDMEM_REPORTS_SNAPSHOT_FOLDER_H_
#define HELDMEM_REPORTS_SNAPSHOT_FOLDER_H_

#include <cstdint>
#include <string>
#include <vector>

namespace heldmem::reports {

// The files of one process. A file whose name does not follow the pattern is a
// series by itself, with pid 0.
struct Series {
  uint64_t pid = 0;
  std::vector<std::string> paths;  // Newest first.
};

// The files named *.pb.gz or *.pb. The process that wrote last comes first.
std::vector<Series> ListSeries(const std::string& folder);

// Likewise, or if there are none, those of the folders directly in it: a volume
// often has one for each instance.
std::vector<Series> FindSeries(const std::string& folder);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_FOLDER_H_
