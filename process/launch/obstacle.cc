#include "process/launch/obstacle.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <string_view>
#include <vector>

#include "process/launch/path_search.h"
#include "reports/symbols/elf_file.h"
#include "reports/util/file.h"
#include "reports/util/text.h"

namespace heldmem::reports {
namespace {

// The kernel's own limits.
constexpr int kMaxInterpreters = 5;
constexpr size_t kMaxInterpreterLine = 256;

constexpr const char* kUsesMusl = "uses musl, not glibc";

// The program that runs the script at `path`, or empty if that is no script.
std::string InterpreterOf(const std::string& path) {
  const std::string head =
      ReadUpTo(OpenRegularFile(path), kMaxInterpreterLine).value_or("");
  if (!head.starts_with("#!")) return "";
  const std::vector<std::string_view> words =
      Split(std::string_view(head).substr(0, head.find('\n')).substr(2), " \t");
  if (words.empty()) return "";
  if (BaseName(words[0]) == "env") {
    for (size_t i = 1; i < words.size(); ++i) {
      if (words[i][0] != '-' && words[i].find('=') == std::string_view::npos) {
        return FindInPath(std::string(words[i]), X_OK);
      }
    }
  }
  return std::string(words[0]);
}

// The loader ignores our path in LD_PRELOAD when exec gains privileges.
const char* PrivilegeObstacle(const std::string& path) {
  struct stat status{};
  struct statvfs volume{};
  if (stat(path.c_str(), &status) != 0 || statvfs(path.c_str(), &volume) != 0 ||
      (volume.f_flag & ST_NOSUID) != 0) {
    return nullptr;
  }
  if ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) {
    return "is setuid";
  }
  if ((status.st_mode & S_ISGID) != 0 && (status.st_mode & S_IXGRP) != 0 &&
      status.st_gid != getgid()) {
    return "is setgid";
  }
  if (getuid() != 0 &&
      getxattr(path.c_str(), "security.capability", nullptr, 0) > 0) {
    return "has file capabilities";
  }
  return nullptr;
}

const char* FormatObstacle(const std::string& path) {
  const std::unique_ptr<ElfFile> file = ElfFile::Open(path);
  if (!file) return nullptr;
  if (!file->IsX8664()) return "is 32-bit, or not for x86-64";
  const std::string loader = file->Interpreter();
  if (BaseName(loader).starts_with("ld-musl")) return kUsesMusl;
  // The loader has no loader either, and does preload when run as a command.
  const bool is_loader = BaseName(path).starts_with("ld-linux") ||
                         BaseName(path).starts_with("ld-2.") ||
                         BaseName(path) == "ld.so";
  return loader.empty() && !is_loader ? "is statically linked" : nullptr;
}

}  // namespace

std::optional<Obstacle> FindPreloadObstacle(const std::string& command) {
  std::string path = FindInPath(command, X_OK);
  for (int depth = 0; depth < kMaxInterpreters; ++depth) {
    std::string interpreter = InterpreterOf(path);
    if (interpreter.empty()) break;
    path = std::move(interpreter);
  }
  const char* obstacle = FormatObstacle(path);
  if (obstacle == nullptr) obstacle = PrivilegeObstacle(path);
  if (obstacle == nullptr) return std::nullopt;
  return Obstacle{path + " " + obstacle, obstacle == kUsesMusl};
}

}  // namespace heldmem::reports
