// LeakSanitizer's suppression files.

#ifndef HELDMEM_CLI_CHECK_SUPPRESSIONS_H_
#define HELDMEM_CLI_CHECK_SUPPRESSIONS_H_

#include <string>
#include <string_view>
#include <vector>

#include "reports/snapshot/snapshot.h"

namespace heldmem::cli {

class Suppressions {
 public:
  // Each throws Error with the file, the line and the cause.
  void Read(const std::string& path);
  void Parse(std::string_view text, const std::string& path);

  // Whether any pattern matches a function, a source file or a module.
  bool Match(std::string_view text) const;

  // By stack: the lost blocks that are left. A match of any frame covers a
  // stack's blocks, and those that only they lead to.
  std::vector<reports::Tally> Apply(const reports::Snapshot& snapshot) const;

 private:
  std::vector<std::string> patterns_;  // For fnmatch.
};

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_CHECK_SUPPRESSIONS_H_
