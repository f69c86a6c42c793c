#include "process/launch/run_folder.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "schema/format.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/text.h"

namespace heldmem::process {
namespace {

// Makes the folder and its parents, and returns its absolute path.
std::string MakeFolder(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string part = path.substr(0, end);
    if (!IsFolder(part) && mkdir(part.c_str(), 0700) != 0 && !IsFolder(part)) {
      throw SystemError("cannot make the folder " + part,
                        errno == EEXIST ? ENOTDIR : errno);
    }
  }
  const std::optional<std::string> absolute = RealPath(path);
  if (!absolute || access(absolute->c_str(), W_OK | X_OK) != 0) {
    throw SystemError("cannot write snapshots to " + path);
  }
  return *absolute;
}

// A shell leaves the ~ or ~USER in --dir=~/x alone.
std::string ExpandHome(const std::string& path) {
  if (!path.starts_with('~')) return path;
  const size_t end = std::min(path.find('/'), path.size());
  std::string home(end == 1 ? Variable("HOME") : "");
  if (home.empty()) {
    const passwd* user = end == 1 ? getpwuid(getuid())
                                  : getpwnam(path.substr(1, end - 1).c_str());
    if (user == nullptr) {
      throw Error("cannot find the home folder " + path.substr(0, end));
    }
    home = user->pw_dir;
  }
  return home + path.substr(end);
}

}  // namespace

std::string PrivateFolder() {
  const std::string_view temporary = Variable("TMPDIR");
  std::string path(temporary.starts_with('/') ? temporary : "/tmp");
  path.append("/")
      .append(kDefaultFolderPrefix)
      .append(std::to_string(geteuid()));
  struct stat status{};
  if ((mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) ||
      lstat(path.c_str(), &status) != 0) {
    throw SystemError("cannot make the folder " + path);
  }
  const char* flaw = nullptr;
  if (!S_ISDIR(status.st_mode)) {
    flaw = S_ISLNK(status.st_mode) ? "it is a link" : "it is not a folder";
  } else if (status.st_uid != geteuid()) {
    flaw = "it belongs to another user";
  } else if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    flaw = "other users may write to it";
  }
  if (flaw != nullptr) throw Error("refusing to use " + path + ": " + flaw);
  return path;
}

RunFolder::RunFolder(const std::string& path)
    : path_(MakeFolder(ExpandHome(path))),
      lock_(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)),
      start_millis_(NowMillis(CLOCK_REALTIME)) {
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    path_ += "/run-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr) {
      throw SystemError("cannot make a folder in " + path);
    }
    is_subfolder_ = true;
    // A run that the command itself starts inherits this folder.
    lock_ = Descriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    flock(lock_.get(), LOCK_EX | LOCK_NB);
  }
  for (std::string& name : ListFolder(path_)) {
    earlier_names_.insert(std::move(name));
  }
}

RunFolder::~RunFolder() {
  if (is_subfolder_) rmdir(path_.c_str());  // Only if it is empty.
}

}  // namespace heldmem::process
