#include "allocator/memory/cgroup.h"

#include <algorithm>

#include "base/file.h"
#include "base/lines.h"

namespace heldmem {
namespace {

using CgroupPath = Text<1024>;

// Version 1 writes "no limit" as a number near 2^63.
constexpr uint64_t kNoLimit = uint64_t{1} << 62;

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

File OpenIn(std::string_view folder, std::string_view name) {
  return File::Open(Text<1100>(folder, '/', name).c_str());
}

std::optional<uint64_t> ReadNumber(std::string_view folder,
                                   std::string_view name) {
  char buffer[32];
  const std::string_view text = OpenIn(folder, name).ReadAt(0, buffer);
  if (text.empty() || text[0] < '0' || text[0] > '9') return std::nullopt;
  return LeadingNumber(text);
}

void ReadBreakdown(std::string_view folder, CgroupFigures& figures) {
  const bool first = figures.version == 1;
  uint64_t files = 0, reclaimable_kernel = 0, sockets = 0;
  std::optional<uint64_t> kernel_parts;
  ForEachLine(OpenIn(folder, "memory.stat"), [&](std::string_view line) {
    const std::string_view key = TakeField(line, " ");
    const uint64_t value = LeadingNumber(line);
    figures.has_parts = true;
    if (key == (first ? "total_rss" : "anon")) figures.anonymous = value;
    if (key == (first ? "total_cache" : "file")) files = value;
    if (key == (first ? "total_shmem" : "shmem")) figures.tmpfs = value;
    if (key == "kernel") figures.kernel = value;
    if (key == "slab_reclaimable") reclaimable_kernel = value;
    if (key == "sock") sockets = value;
    // Before Linux 5.18 there are only the parts.
    if (key == "slab" || key == "kernel_stack" || key == "pagetables" ||
        key == "percpu") {
      kernel_parts = kernel_parts.value_or(0) + value;
    }
    // It also knows the limits of ancestors that we cannot see.
    if (key == "hierarchical_memory_limit" &&
        value < figures.limit.value_or(kNoLimit)) {
      figures.limit = value;
    }
  });
  if (!figures.has_parts) figures.anonymous = figures.usage;
  figures.page_cache = files - std::min(files, figures.tmpfs);
  if (!figures.kernel) {
    figures.kernel =
        first ? ReadNumber(folder, "memory.kmem.usage_in_bytes") : kernel_parts;
  }
  const uint64_t kernel = first ? 0 : figures.kernel.value_or(0);
  figures.unreclaimable = figures.anonymous + figures.tmpfs + sockets + kernel -
                          std::min(kernel, reclaimable_kernel);
}

}  // namespace

void CgroupReader::Locate(std::string_view proc) {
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
  folder_.Truncate(0);
  if (version != 0 && !FindFolder(proc)) Forget();
}

bool CgroupReader::FindFolder(std::string_view proc) {
  const File mounts = OpenIn(proc, "mountinfo");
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

    // Without a cgroup namespace, a container's mount starts partway down the
    // path.
    const CgroupPath root = Unescape(raw_root == "/" ? "" : raw_root);
    std::string_view below = group_.view();
    if (!below.starts_with(root.view())) return;
    below.remove_prefix(root.view().size());
    if ((!below.empty() && below[0] != '/') || below.starts_with("/..")) return;
    folder_ = Unescape(raw_mount);
    mount_length_ = folder_.view().size();
    folder_.Append(below == "/" ? "" : below);
  });
  return static_cast<bool>(mounts);
}

std::optional<CgroupFigures> CgroupReader::Read(std::string_view proc) {
  Locate(proc);
  if (folder_.empty()) return std::nullopt;
  CgroupFigures figures;
  figures.version = version_;
  const bool first = version_ == 1;

  std::string_view binding = folder_.view();
  for (std::string_view folder = binding;;
       folder = Prefix(folder, folder.rfind('/'))) {
    const std::optional<uint64_t> limit =
        ReadNumber(folder, first ? "memory.limit_in_bytes" : "memory.max");
    // Of equal limits, the parent's is reached first.
    if (limit && *limit <= figures.limit.value_or(kNoLimit)) {
      figures.limit = limit;
      binding = folder;
    }
    if (folder.size() <= mount_length_) break;
  }
  const std::optional<uint64_t> usage =
      ReadNumber(binding, first ? "memory.usage_in_bytes" : "memory.current");
  if (!usage) return std::nullopt;
  binding_length_ = binding.size();
  figures.usage = *usage;
  ReadBreakdown(binding, figures);
  return figures;
}

}  // namespace heldmem
