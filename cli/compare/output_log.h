// The file that a job's standard output and standard error go to. Unlike a
// pipe, it never makes the job wait for us.

#ifndef HELDMEM_CLI_COMPARE_OUTPUT_LOG_H_
#define HELDMEM_CLI_COMPARE_OUTPUT_LOG_H_

#include <sys/types.h>

#include <string>
#include <vector>

#include "util/file.h"

namespace heldmem::cli {

class OutputLog {
 public:
  // Throws Error if the file cannot be made.
  explicit OutputLog(const std::string& path);

  int fd() const { return file_.get(); }

  // Whether `text` has appeared since the last call.
  bool HasNew(const std::string& text);

  // Drops all but the end, once the file is large.
  void Bound();

  std::vector<std::string> LastLines() const;

 private:
  off_t Size() const;
  std::string Read(off_t from, off_t bytes) const;

  Descriptor file_;
  off_t searched_ = 0;
};

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_OUTPUT_LOG_H_
