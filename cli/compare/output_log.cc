#include "cli/compare/output_log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "util/error.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

constexpr off_t kMaxBytes = 8 << 20;
constexpr off_t kTailBytes = 4 << 10;
constexpr size_t kTailLines = 10;

}  // namespace

OutputLog::OutputLog(const std::string& path)
    : file_(open(path.c_str(),
                 O_RDWR | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600)) {
  if (!file_) throw SystemError("cannot write " + path);
}

off_t OutputLog::Size() const {
  struct stat status{};
  return fstat(fd(), &status) == 0 ? status.st_size : 0;
}

std::string OutputLog::Read(off_t from, off_t bytes) const {
  std::string text(bytes, '\0');
  text.resize(std::max<ssize_t>(pread(fd(), text.data(), bytes, from), 0));
  return text;
}

bool OutputLog::HasNew(const std::string& text) {
  const off_t size = Size();
  const off_t from =
      std::clamp<off_t>(searched_ - static_cast<off_t>(text.size()), 0, size);
  searched_ = size;
  return Read(from, size - from).find(text) != text.npos;
}

void OutputLog::Bound() {
  const off_t size = Size();
  if (size < kMaxBytes) return;
  const std::string tail = Read(size - kTailBytes, kTailBytes);
  if (ftruncate(fd(), 0) == 0) WriteAll(fd(), tail);
  searched_ = 0;
}

std::vector<std::string> OutputLog::LastLines() const {
  const std::string tail =
      Read(std::max<off_t>(Size() - kTailBytes, 0), kTailBytes);
  const std::vector<std::string_view> lines = Split(tail, "\r\n");
  return {
      lines.end() - static_cast<ssize_t>(std::min(lines.size(), kTailLines)),
      lines.end()};
}

}  // namespace heldmem::cli
