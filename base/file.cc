#include "base/file.h"

#include <errno.h>
#include <unistd.h>

#include "platform/syscall.h"

namespace heldmem {
namespace {

constinit Path program_path;

}  // namespace

File::~File() {
  if (*this) Syscall(SYS_close, result_);
}

File File::Open(const char* path, int flags, int mode, int folder) {
  // A FIFO or a terminal in a file's place must not block or adopt us.
  return File(Syscall(SYS_openat, folder, path,
                      flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, mode));
}

bool File::Stat(struct stat* info) const {
  return Syscall(SYS_fstat, result_, info) == 0;
}

std::string_view File::ReadAt(uint64_t offset, std::span<char> buffer) const {
  size_t done = 0;
  while (done < buffer.size()) {
    const int64_t count = Syscall(SYS_pread64, result_, buffer.data() + done,
                                  buffer.size() - done, offset + done);
    if (count == -EINTR) continue;
    if (count <= 0) break;
    done += count;
  }
  return {buffer.data(), done};
}

int File::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const int64_t count =
        Syscall(SYS_write, result_, bytes.data(), bytes.size());
    if (count == -EINTR) continue;
    if (count <= 0) return count == 0 ? EIO : static_cast<int>(-count);
    bytes.remove_prefix(count);
  }
  return 0;
}

Text<64> ProcPath(std::string_view name) {
  // Linux 3.17 added thread-self.
  const bool per_thread =
      Syscall(SYS_faccessat, AT_FDCWD, "/proc/thread-self", F_OK) == 0;
  return Text<64>(per_thread ? "/proc/thread-self/" : "/proc/self/", name);
}

bool StatPath(const char* path, struct stat* info, int flags, int folder) {
  return Syscall(SYS_newfstatat, folder, path, info, flags) == 0;
}

std::string_view ReadLink(const char* path, std::span<char> buffer) {
  const int64_t size =
      Syscall(SYS_readlinkat, AT_FDCWD, path, buffer.data(), buffer.size());
  return {buffer.data(), static_cast<size_t>(std::max<int64_t>(size, 0))};
}

// Not by "exe", which qemu-user looks up afresh by the name that it was given.
bool MainThreadHasEnded() {
  char target[1];
  return ReadLink("/proc/self/cwd", target).empty();
}

void MakeAbsolute(std::string_view path, Path* absolute) {
  absolute->Truncate(0);
  if (!path.starts_with('/')) {
    char folder[sizeof(Path)] = {};
    if (Syscall(SYS_getcwd, folder, sizeof folder) > 0 && folder[0] == '/') {
      absolute->Append(folder, folder[1] == '\0' ? "" : "/");
      while (path.starts_with("./")) path.remove_prefix(2);
    }
  }
  absolute->Append(path);
}

void RememberProgramPath(std::string_view name) {
  MakeAbsolute(name, &program_path);
}

std::string_view ProgramPath() { return program_path.view(); }

}  // namespace heldmem
