#include "allocator/memory/cgroup_folder.h"

#include "base/entries.h"
#include "base/lines.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

bool HasWord(std::string_view list, std::string_view word) {
  while (!list.empty()) {
    if (TakeField(list, ",") == word) return true;
  }
  return false;
}

// mountinfo writes a space as \040.
CgroupPath Unescape(std::string_view text) {
  CgroupPath path;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool escaped = text[i] == '\\' && i + 3 < text.size();
    path.Append(escaped ? static_cast<char>((text[i + 1] & 7) << 6 |
                                            (text[i + 2] & 7) << 3 |
                                            (text[i + 3] & 7))
                        : text[i]);
    if (escaped) i += 3;
  }
  return path;
}

// Removes the steps by which `path` leads above the root of our namespace, and
// returns their number.
int TakeStepsUp(std::string_view& path) {
  int steps = 0;
  for (; path == "/.." || path.starts_with("/../"); ++steps) {
    path.remove_prefix(3);
  }
  return steps;
}

[[gnu::noinline]] bool ListsThisProcess(std::string_view folder) {
  const auto pid = static_cast<uint64_t>(Syscall(SYS_getpid));
  bool listed = false;
  ForEachLine(OpenIn(folder, "cgroup.procs"), [&](std::string_view line) {
    listed = LeadingNumber(line) == pid;
    return !listed;
  });
  return listed;
}

// A namespace hides the names of the cgroups above it, though a mount that was
// made outside shows them all. Ours is the one that lists this process.
class HiddenNames {
 public:
  static constexpr int kMost = 8;

  explicit HiddenNames(std::string_view known_end) : known_end_(known_end) {}

  // Appends `count` names and the known end to `path`, or leaves it as it was.
  bool Complete(CgroupPath& path, int count) {  // NOLINT(misc-no-recursion)
    const size_t length = path.view().size();
    bool found = false;
    if (count == 0) {
      found = ListsThisProcess(path.Append(known_end_).view());
    } else {
      ForEachEntry<512>(
          File::Open(path.c_str(), O_RDONLY | O_DIRECTORY),
          [&](const dirent64& entry) {  // NOLINT(misc-no-recursion)
            const std::string_view name = entry.d_name;
            if (found || entry.d_type != DT_DIR || name == "." ||
                name == ".." || --folders_left_ < 0) {
              return;
            }
            found = Complete(path.Append('/', name), count - 1);
            if (!found) path.Truncate(length);
          });
    }
    if (!found) path.Truncate(length);
    return found;
  }

 private:
  std::string_view known_end_;
  int folders_left_ = 4096;
};

}  // namespace

void CgroupFolder::Update(std::string_view proc) {
  uint32_t version = 0;
  CgroupPath group;
  // Where both versions are mounted, a version 1 line for memory wins.
  ForEachLine(OpenIn(proc, "cgroup"), [&](std::string_view line) {
    TakeField(line, ":");
    const std::string_view controllers = TakeField(line, ":");
    if (HasWord(controllers, "memory") ||
        (controllers.empty() && version == 0)) {
      version = controllers.empty() ? 2 : 1;
      group = CgroupPath(line);
    }
  });
  if (version == version_ && group.view() == group_.view()) return;
  version_ = version;
  group_ = group;
  path_.Truncate(0);
  if (version != 0 && !Find(proc)) Forget();
}

bool CgroupFolder::Find(std::string_view proc) {
  const File mounts = OpenIn(proc, "mountinfo");
  int hidden = 0;  // Names between the mount and `rest`.
  std::string_view rest;
  ForEachLine(mounts, [&](std::string_view line) {
    for (int field = 0; field < 3; ++field) TakeField(line, " ");
    const std::string_view raw_root = TakeField(line, " ");
    const std::string_view raw_mount = TakeField(line, " ");
    while (!line.empty() && TakeField(line, " ") != "-") {
    }
    const std::string_view type = TakeField(line, " ");
    TakeField(line, " ");
    if (version_ == 1 ? type != "cgroup" || !HasWord(line, "memory")
                      : type != "cgroup2") {
      return;
    }

    const CgroupPath root_path = Unescape(raw_root == "/" ? "" : raw_root);
    std::string_view root = root_path.view(), below = group_.view();
    const int between = TakeStepsUp(root) - TakeStepsUp(below);
    if (between < 0 || between > (root.empty() ? HiddenNames::kMost : 0)) {
      return;
    }
    // Without a cgroup namespace, a container's mount starts partway down the
    // path.
    if (!below.starts_with(root)) return;
    below.remove_prefix(root.size());
    if (!below.empty() && below[0] != '/') return;
    // One that needs no search is better, unless this one covers it.
    const CgroupPath mount = Unescape(raw_mount);
    if (between > hidden && !path_.empty() && path_.view() != mount.view()) {
      return;
    }
    path_ = mount;
    hidden = between;
    rest = below == "/" ? "" : below;
    charges_hugetlb_ = HasWord(line, "memory_hugetlb_accounting");
  });
  mount_length_ = path_.view().size();
  if (hidden == 0) {
    path_.Append(rest);
  } else if (!HiddenNames(rest).Complete(path_, hidden)) {
    path_.Truncate(0);
  }
  return static_cast<bool>(mounts);
}

}  // namespace heldmem
