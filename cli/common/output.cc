#include "cli/common/output.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "util/error.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

constexpr size_t kBufferBytes = 1 << 16;

// These may lead to a regular file, which is then not ours to replace.
bool NamesADescriptor(std::string_view path) {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/");
}

mode_t NewFileMode() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

void Tell(std::string_view message) {
  WriteAll(STDERR_FILENO, "heldmem: " + Printable(message) + "\n");
}

int Print(const std::string& text) {
  Output output(STDOUT_FILENO);
  output.Write(text);
  output.Finish();
  return 0;
}

void RefuseToOverwrite(const std::string& output,
                       const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (IsSameFile(output == "-" ? "/proc/self/fd/1" : output, input)) {
      throw Error("refusing to write the report over its own input, " + input);
    }
  }
}

Output::Output(int fd)
    : name_(fd == STDOUT_FILENO ? "standard output" : "standard error"),
      fd_(fd) {}

Output::Output(const std::string& path) : Output(STDOUT_FILENO) {
  if (path == "-") return;
  name_ = path;
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (exists && (!S_ISREG(status.st_mode) || NamesADescriptor(path))) {
    file_ = Descriptor(
        open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY));
  } else if (!exists || access(path.c_str(), W_OK) == 0) {
    final_path_ = RealPath(path).value_or(path);
    std::string temporary = FolderOf(final_path_) + "/.heldmem-XXXXXX";
    file_ = Descriptor(mkostemp(temporary.data(), O_CLOEXEC));
    if (file_) {
      temporary_path_ = temporary;
      fchmod(file_.get(), exists ? status.st_mode & 0777 : NewFileMode());
    }
  }
  if (!file_) throw SystemError("cannot write " + name_);
  fd_ = file_.get();
}

Output::~Output() {
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

bool Output::IsTerminal() const { return isatty(fd_) != 0; }

reports::TextOptions Output::TextStyle() const {
  reports::TextOptions style;
  style.colour = IsTerminal() && Variable("NO_COLOR").empty() &&
                 Variable("TERM") != "dumb";
  winsize window{};
  if (const uint64_t columns = ParseNumber(Variable("COLUMNS")).value_or(0)) {
    style.columns = columns;
  } else if (ioctl(fd_, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
    style.columns = window.ws_col;
  }
  return style;
}

void Output::Write(std::string_view text) {
  buffer_ += text;
  if (buffer_.size() >= kBufferBytes) Flush();
}

void Output::Flush() {
  if (!WriteAll(fd_, buffer_)) throw SystemError("cannot write " + name_);
  buffer_.clear();
}

void Output::Finish() {
  Flush();
  if (file_ && close(file_.Release()) != 0) {
    throw SystemError("cannot write " + name_);
  }
  if (temporary_path_.empty()) return;
  if (std::rename(temporary_path_.c_str(), final_path_.c_str()) != 0) {
    throw SystemError("cannot write " + name_);
  }
  temporary_path_.clear();
}

}  // namespace heldmem::cli
