#include "process/launch/preload.h"

#include <unistd.h>

#include <functional>
#include <optional>

#include "process/launch/missing_library.h"
#include "util/error.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::process {
namespace {

constexpr std::string_view kSeparators = " :";

std::string Installed(const std::string& folder, std::string_view library) {
  std::string path = (folder + "/").append(library);
  if (access(path.c_str(), R_OK) != 0) {
    throw SystemError("the installation is incomplete: " + path);
  }
  return path;
}

std::string Loadable(const std::string& folder, const Backend& backend) {
  std::string path = Installed(folder, backend.library);
  const std::string missing = MissingDependency(path);
  if (missing.empty()) return path;
  if (missing == "glibc") {
    throw NeedsGlibc(backend.name, "this system has none");
  }
  throw Error("the bundled " + std::string(backend.name) + " needs " + missing +
              ", which this system lacks, so no program would start: install "
              "it, or choose another --backend");
}

bool IsAllocator(std::string_view name) {
  return name.starts_with("libjemalloc") || name.starts_with("libmimalloc") ||
         name.starts_with("libtcmalloc");
}

}  // namespace

Error NeedsGlibc(std::string_view backend, std::string_view why) {
  const std::string name(backend);
  if (name == "glibc") return Error("--backend glibc: " + std::string(why));
  return Error("the bundled " + name + " needs glibc, and " + std::string(why) +
               ": install the image's own (`apk add " + name +
               "`), and put that after libheldmem.so in LD_PRELOAD");
}

std::string InstalledLibraryFolder() {
  const std::optional<std::string> self = RealPath("/proc/self/exe");
  if (!self) throw SystemError("cannot find the installation: /proc/self/exe");
  const std::string prefix = FolderOf(FolderOf(*self));
  return prefix == "/" ? "/lib" : prefix + "/lib";
}

bool FitsInPreload(std::string_view path) {
  return path.find_first_of(kSeparators) == std::string_view::npos;
}

std::string LinkLibraryFolder(const std::string& library_folder,
                              const std::string& private_folder) {
  std::string link = private_folder + "/lib-" +
                     std::to_string(std::hash<std::string>()(library_folder));
  if (!FitsInPreload(link)) {
    throw Error(
        "LD_PRELOAD cannot hold a path with a space or colon, and both " +
        library_folder + " and " + private_folder + " have one");
  }
  if (symlink(library_folder.c_str(), link.c_str()) != 0 && errno != EEXIST) {
    throw SystemError("cannot make the link " + link);
  }
  if (!IsSameFile(link, library_folder)) {
    throw Error(link + " does not lead to " + library_folder);
  }
  return link;
}

std::string PreloadList(const std::string& library_folder,
                        std::string_view backend, std::string_view inherited) {
  std::string list = Installed(library_folder, "libheldmem.so");
  for (const Backend& known : kBackends) {
    if (known.name == backend && !known.library.empty()) {
      list.append(":").append(Loadable(library_folder, known));
    }
  }
  for (const std::string_view entry : Split(inherited, kSeparators)) {
    const std::string_view name = BaseName(entry);
    if (name.starts_with("libheldmem")) continue;
    if (!backend.empty() && IsAllocator(name)) continue;
    list.append(":").append(entry);
  }
  return list;
}

}  // namespace heldmem::process
