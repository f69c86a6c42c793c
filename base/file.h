// Files and paths, by system calls alone. Nothing here allocates, sets errno,
// or leaves a descriptor to a new program.

#ifndef HELDMEM_BASE_FILE_H_
#define HELDMEM_BASE_FILE_H_

#include <fcntl.h>
#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "base/text.h"

namespace heldmem {

// An open descriptor, or the reason why there is none.
class File {
 public:
  File() = default;
  // Takes the result of a system call that returns a descriptor.
  explicit File(int64_t result) : result_(static_cast<int>(result)) {}
  File(File&& other) noexcept : result_(std::exchange(other.result_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(result_, other.result_);
    return *this;
  }
  ~File();

  static File Open(const char* path, int flags = O_RDONLY, int mode = 0,
                   int folder = AT_FDCWD);

  explicit operator bool() const { return result_ >= 0; }
  int fd() const { return result_; }
  int error() const { return result_ < 0 ? -result_ : 0; }

  bool Stat(struct stat* info) const;

  // Reads until `buffer` is full or the file ends, and returns what it read.
  std::string_view ReadAt(uint64_t offset, std::span<char> buffer) const;

  // Returns 0 or an errno value.
  int Write(std::string_view bytes) const;

 private:
  int result_ = -1;
};

// The path of `name` in the calling thread's folder of /proc. /proc/self is
// empty once the main thread has ended, and lists other descriptors than ours.
Text<64> ProcPath(std::string_view name);

bool StatPath(const char* path, struct stat* info, int flags = 0,
              int folder = AT_FDCWD);

// Empty if it cannot be read.
std::string_view ReadLink(const char* path, std::span<char> buffer);

// Also true without /proc.
bool MainThreadHasEnded();

// `path` as seen from the working directory, if that can be had.
void MakeAbsolute(std::string_view path, Path* absolute);

// The executable or script, made absolute before the program changes folder.
void RememberProgramPath(std::string_view name);
std::string_view ProgramPath();

}  // namespace heldmem

#endif  // HELDMEM_BASE_FILE_H_
