// Finds the files on this machine that describe a mapping. A file counts only
// if its build id is the mapping's, and the network is never asked.

#ifndef HELDMEM_REPORTS_SYMBOLS_DEBUG_FILES_H_
#define HELDMEM_REPORTS_SYMBOLS_DEBUG_FILES_H_

#include <memory>
#include <string>
#include <vector>

#include "reports/symbols/elf_file.h"

namespace heldmem::reports {

struct DebugSearch {
  // Folders that the user named.
  std::vector<std::string> folders;
  // Where a live process's file system shows, such as /proc/PID/root; or empty.
  std::string process_root;
  bool is_off = false;  // Reading them takes memory that is not there.
};

// The copies of the binary that was at `path`, and its debug files.
std::vector<std::unique_ptr<ElfFile>> FindDebugFiles(
    const std::string& path, const std::string& build_id,
    const DebugSearch& search);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SYMBOLS_DEBUG_FILES_H_
