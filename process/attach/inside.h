// Files inside another process's root. Nothing there is trusted: no link is
// followed, and no file that exists is written to.

#ifndef HELDMEM_PROCESS_ATTACH_INSIDE_H_
#define HELDMEM_PROCESS_ATTACH_INSIDE_H_

#include <optional>
#include <string>

#include "process/target.h"
#include "util/file.h"

namespace heldmem::process {

// `path` is absolute as the process sees it. False if it is no such folder.
Descriptor OpenFolderInside(const Target& target, const std::string& path);

// A new file there, which is removed when this ends.
class TemporaryFile {
 public:
  TemporaryFile(Descriptor folder, std::string name);
  ~TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  const Descriptor& file() const { return file_; }  // False if it was not made.

 private:
  Descriptor folder_;
  std::string name_;
  Descriptor file_;
};

// Lets `target` load our `library`: where it is, or else as a copy that lasts
// as long as this. Throws Error if there is no place for one.
class LibraryInside {
 public:
  LibraryInside(const Target& target, const std::string& library);

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::optional<TemporaryFile> copy_;
};

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_ATTACH_INSIDE_H_
