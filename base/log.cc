#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/signal_block.h"
#include "base/text.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

// Written once, before the program starts.
dev_t stderr_device = 0;
ino_t stderr_inode = 0;

bool StderrTakesMessages() {
  struct stat info = {};
  if (Syscall(SYS_fstat, STDERR_FILENO, &info) != 0) return false;
  if (info.st_dev == stderr_device && info.st_ino == stderr_inode) return true;
  // Servers point stderr at their log, which they open for appending.
  return S_ISREG(info.st_mode) &&
         (Syscall(SYS_fcntl, STDERR_FILENO, F_GETFL) & O_APPEND) != 0;
}

void DiscardPending(int signal) {
  const uint64_t set = uint64_t{1} << (signal - 1);
  const timespec no_wait = {};
  Syscall(SYS_rt_sigtimedwait, &set, nullptr, &no_wait, sizeof set);
}

}  // namespace

void RememberStderr() {
  struct stat info = {};
  if (Syscall(SYS_fstat, STDERR_FILENO, &info) != 0) return;
  stderr_device = info.st_dev;
  stderr_inode = info.st_ino;
}

void LogLine(std::string_view message) {
  if (!StderrTakesMessages()) return;
  constexpr size_t kLongestMessage = 1000;
  Text<kLongestMessage + 24> line("heldmem: ");
  for (const char c : Prefix(message, kLongestMessage)) {
    line.Append(static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? '?' : c);
  }
  line.Append('\n');

  // A closed pipe or a full log must not kill the program.
  const SignalBlock block;
  const int64_t result =
      Syscall(SYS_write, STDERR_FILENO, line.c_str(), line.view().size());
  if (result == -EPIPE) DiscardPending(SIGPIPE);
  if (result == -EFBIG) DiscardPending(SIGXFSZ);
}

}  // namespace heldmem
