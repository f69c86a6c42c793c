// Finds a service among the files of a folder, and follows it through restarts.

#ifndef HELDMEM_CLI_COMMON_FOLDER_SERVICE_H_
#define HELDMEM_CLI_COMMON_FOLDER_SERVICE_H_

#include <optional>
#include <string>
#include <vector>

#include "cli/common/source.h"
#include "reports/snapshot/folder.h"

namespace heldmem::cli {

// `all` are the folder's processes, the one that wrote last first. The service
// is the kin of the process that wrote `anchor`, or if that is empty all of
// them. Nothing unless forks of one program, or several large processes, ran
// together.
std::optional<Source> LoadFolderService(const std::vector<reports::Series>& all,
                                        const std::string& anchor,
                                        const reports::DebugSearch& search,
                                        const reports::Naming& naming);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMMON_FOLDER_SERVICE_H_
