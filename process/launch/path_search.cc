#include "process/launch/path_search.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "util/file.h"

namespace heldmem::process {

std::string FindInPath(const std::string& command, int mode) {
  if (command.find('/') != std::string::npos) return command;
  const char* variable = std::getenv("PATH");
  const std::string_view path = variable ? variable : "/bin:/usr/bin";
  for (size_t start = 0; start <= path.size();) {
    const size_t end = std::min(path.find(':', start), path.size());
    std::string candidate(end > start ? path.substr(start, end - start) : ".");
    candidate.append("/").append(command);
    if (access(candidate.c_str(), mode) == 0 && !IsFolder(candidate)) {
      return candidate;
    }
    start = end + 1;
  }
  return "";
}

}  // namespace heldmem::process
