// Files, folders and descriptors.

#ifndef HELDMEM_UTIL_FILE_H_
#define HELDMEM_UTIL_FILE_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heldmem::inline util {

// Owns a descriptor. False when it holds none.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.Release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }
  int Release() { return std::exchange(fd_, -1); }

 private:
  int fd_;
};

// Opens a regular file for reading. Anything else is left unopened, since a
// FIFO would block and a device might act.
Descriptor OpenRegularFile(const std::string& path);

// Reads to the end or to `limit` bytes. On failure errno gives the cause.
std::optional<std::string> ReadUpTo(const Descriptor& file, size_t limit);

// On failure errno gives the cause.
bool WriteAll(int fd, std::string_view bytes);

// The names in a folder, in no order; none if it cannot be read.
std::vector<std::string> ListFolder(const std::string& path);

bool IsFolder(const std::string& path);
bool IsSameFile(const std::string& a, const std::string& b);

// The absolute path without links, if the file exists.
std::optional<std::string> RealPath(const std::string& path);

std::string_view BaseName(std::string_view path);
std::string FolderOf(std::string_view path);

}  // namespace heldmem::inline util

#endif  // HELDMEM_UTIL_FILE_H_
