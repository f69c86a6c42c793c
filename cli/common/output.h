// Where the command's results and messages go. A regular file is replaced whole
// or not at all.

#ifndef HELDMEM_CLI_COMMON_OUTPUT_H_
#define HELDMEM_CLI_COMMON_OUTPUT_H_

#include <string>
#include <string_view>
#include <vector>

#include "reports/render/formats.h"
#include "util/file.h"

namespace heldmem::cli {

// Prints "heldmem: MESSAGE" on stderr, as one line of printable text.
void Tell(std::string_view message);

// Writes all of standard output, or throws Error. Returns the exit status, 0.
int Print(const std::string& text);

// Throws Error if `output`, or standard output for "-", is one of `inputs`.
void RefuseToOverwrite(const std::string& output,
                       const std::vector<std::string>& inputs);

// A buffered destination. Every failure throws Error.
class Output {
 public:
  // Standard output or standard error.
  explicit Output(int fd);
  // Standard output for "-". A regular file changes only in Finish.
  explicit Output(const std::string& path);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  bool IsTerminal() const;
  // The width and colour that suit the destination.
  reports::TextOptions TextStyle() const;

  void Write(std::string_view text);
  reports::Sink AsSink() {
    return [this](std::string_view text) { Write(text); };
  }
  void Finish();

 private:
  void Flush();

  std::string name_;  // For messages.
  int fd_;
  Descriptor file_;
  std::string temporary_path_;  // Empty unless there is a file to rename.
  std::string final_path_;
  std::string buffer_;
};

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMMON_OUTPUT_H_
