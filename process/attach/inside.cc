#include "process/attach/inside.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <random>
#include <utility>

#include "schema/attach.h"
#include "util/text.h"

namespace heldmem::process {

Descriptor OpenFolderInside(const Target& target, const std::string& path) {
  Descriptor folder(
      open(target.ProcPath("root").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  for (const std::string_view step : Split(path, "/")) {
    folder = Descriptor(openat(folder.get(), std::string(step).c_str(),
                               O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }
  return folder;
}

TemporaryFile::TemporaryFile(Descriptor folder, std::string name)
    : folder_(std::move(folder)),
      name_(std::move(name)),
      file_(openat(folder_.get(), name_.c_str(),
                   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) {}

TemporaryFile::~TemporaryFile() {
  if (file_) unlinkat(folder_.get(), name_.c_str(), 0);
}

LibraryInside::LibraryInside(const Target& target, const std::string& library)
    : path_(library) {
  constexpr size_t kLargestLibrary = 256 << 20, kLongestPath = 900;
  const Descriptor file = OpenRegularFile(library);
  const std::optional<std::string> bytes =
      file ? ReadUpTo(file, kLargestLibrary) : std::nullopt;
  if (!bytes) throw SystemError("cannot read " + library);
  if (target.RunningStatus().EffectiveUser() == geteuid() &&
      library.size() < kLongestPath &&
      IsSameFile(library, target.ProcPath("root") + library)) {
    return;
  }
  const std::string name = std::string(attach::kLibraryStem) + "-" +
                           std::to_string(std::random_device()()) + ".so";
  // A container with a read-only root still has the last.
  for (const char* place : {"/tmp", "/var/tmp", "/dev/shm", "/run", "/dev"}) {
    Descriptor folder = OpenFolderInside(target, place);
    struct statvfs system = {};
    if (!folder || fstatvfs(folder.get(), &system) != 0 ||
        (system.f_flag & ST_NOEXEC) != 0) {
      continue;
    }
    const Descriptor& copy = copy_.emplace(std::move(folder), name).file();
    path_ = place + ("/" + name);
    if (copy && WriteAll(copy.get(), *bytes) && fchmod(copy.get(), 0444) == 0) {
      return;
    }
  }
  throw target.Failure("cannot see " + library +
                       ", and has no folder such as /tmp into which a copy can "
                       "be written and run");
}

}  // namespace heldmem::process
