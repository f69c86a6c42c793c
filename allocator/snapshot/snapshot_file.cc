#include "allocator/snapshot/snapshot_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>

#include "allocator/host/host.h"
#include "allocator/memory/residency.h"
#include "allocator/profile/tracking.h"
#include "allocator/snapshot/disk_budget.h"
#include "base/clock.h"
#include "base/file.h"
#include "platform/syscall.h"
#include "schema/format.h"

namespace heldmem {
namespace {

using FileName = Text<200>;

constexpr int kOpenNameless = 020000000 | O_DIRECTORY;  // O_TMPFILE

class FileSink final : public ByteSink {
 public:
  explicit FileSink(const File& file) : file_(file) {
    rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    Syscall(SYS_getrlimit, RLIMIT_FSIZE, &limit);
    room_ = limit.rlim_cur;
  }

  int Write(std::string_view bytes) override {
    // Going past the limit would raise SIGXFSZ.
    if (bytes.size() > room_) return EFBIG;
    room_ -= bytes.size();
    return file_.Write(bytes);
  }

 private:
  const File& file_;
  uint64_t room_;
};

void MakeFolders(std::string_view path) {
  Path prefix;
  for (size_t end = 1; end <= path.size(); ++end) {
    if (end < path.size() && path[end] != '/') continue;
    prefix.Truncate(0);
    prefix.Append(Prefix(path, end));
    Syscall(SYS_mkdirat, AT_FDCWD, prefix.c_str(), S_IRWXU);
  }
}

// On failure, appends the reason to `problem`.
File OpenFolder(const Path& path, bool chosen, Path* problem) {
  const int flags = O_RDONLY | O_DIRECTORY | (chosen ? 0 : O_NOFOLLOW);
  File folder = File::Open(path.c_str(), flags);
  if (folder.error() == ENOENT) {
    if (chosen) MakeFolders(path.view());
    const int64_t made = Syscall(SYS_mkdirat, AT_FDCWD, path.c_str(), S_IRWXU);
    if (made != 0 && made != -EEXIST) {
      problem->Append("cannot create ", path, ": ",
                      Errno{static_cast<int>(-made)});
      return {};
    }
    folder = File::Open(path.c_str(), flags);
  }
  // A folder may take files without showing them.
  if (chosen && folder.error() == EACCES) {
    folder = File::Open(path.c_str(), flags | O_PATH);
  }

  // Anyone can plant something at the default path.
  struct stat info = {};
  if (!chosen &&
      (folder ? folder.Stat(&info)
              : StatPath(path.c_str(), &info, AT_SYMLINK_NOFOLLOW))) {
    const char* objection = S_ISLNK(info.st_mode) ? "is a symbolic link"
                            : info.st_uid != Syscall(SYS_geteuid)
                                ? "belongs to another user"
                            : !S_ISDIR(info.st_mode) ? "is not a folder"
                            : (info.st_mode & (S_IWGRP | S_IWOTH)) != 0
                                ? "is writable by other users"
                                : nullptr;
    if (objection != nullptr) {
      problem->Append("refusing to use ", path, ", which ", objection,
                      "; remove it or set HELDMEM_DIR");
      return {};
    }
  }
  if (!folder) {
    problem->Append("cannot open ", path, ": ", Errno{folder.error()});
  }
  return folder;
}

FileName NameFor(const SnapshotLabel& label, uint64_t start_millis) {
  FileName name;
  for (const char c : Prefix(ThisHost().program, 64)) {
    const bool alphanumeric = (c >= '0' && c <= '9') ||
                              (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    const bool inner = !name.empty() && (c == '.' || c == '-' || c == '+');
    name.Append(alphanumeric || inner ? c : '_');
  }
  if (name.empty()) name.Append("program");
  name.Append('-', Decimal{static_cast<uint64_t>(ProcessId())}, '-',
              Decimal{start_millis}, '-', Decimal{label.sequence, 4}, '-',
              NameOf(label.reason), kSnapshotSuffix);
  return name;
}

// A file that readers cannot see yet. Where the file system allows, it has no
// name at all, so that not even a kill leaves anything behind.
class UnpublishedFile {
 public:
  explicit UnpublishedFile(const File& folder) : folder_(folder.fd()) {
    file_ =
        File::Open(".", O_WRONLY | kOpenNameless, S_IRUSR | S_IWUSR, folder_);
    if (file_) {
      source_.Append(ProcPath("fd/"),
                     Decimal{static_cast<uint64_t>(file_.fd())});
      if (CanLinkThroughProc()) return;
    }
    source_ = DraftName();
    file_ = File();
    file_ = File::Open(source_.c_str(), O_WRONLY | O_CREAT | O_EXCL,
                       S_IRUSR | S_IWUSR, folder_);
    named_ = static_cast<bool>(file_);
  }
  ~UnpublishedFile() {
    if (named_) Syscall(SYS_unlinkat, folder_, source_.c_str(), 0);
  }
  UnpublishedFile(const UnpublishedFile&) = delete;
  UnpublishedFile& operator=(const UnpublishedFile&) = delete;

  const File& file() const { return file_; }

  // Never replaces a file. Returns 0 or an errno value.
  int Publish(const char* name) const {
    int64_t result = Syscall(SYS_linkat, folder_, source_.c_str(), folder_,
                             name, named_ ? 0 : AT_SYMLINK_FOLLOW);
    // Some file systems have no hard links.
    if (named_ && result != 0 && result != -EEXIST) {
      result =
          Syscall(SYS_faccessat, folder_, name, F_OK) == 0
              ? -EEXIST
              : Syscall(SYS_renameat, folder_, source_.c_str(), folder_, name);
    }
    return static_cast<int>(-result);
  }

  // Does nothing unless there is a file of that name.
  void Replace(const char* name) {
    if (!named_) {
      const Text<96> draft = DraftName();
      named_ = Publish(draft.c_str()) == 0;
      source_ = draft;
    }
    if (named_ && Syscall(SYS_faccessat, folder_, name, F_OK) == 0) {
      Syscall(SYS_renameat, folder_, source_.c_str(), folder_, name);
    }
  }

 private:
  static Text<96> DraftName() {
    return Text<96>(".heldmem-", Decimal{static_cast<uint64_t>(ProcessId())},
                    '-', Decimal{WallNanos()}, ".tmp");
  }

  bool CanLinkThroughProc() const {
    struct stat ours = {}, seen = {};
    return file_.Stat(&ours) && StatPath(source_.c_str(), &seen) &&
           ours.st_dev == seen.st_dev && ours.st_ino == seen.st_ino;
  }

  int folder_;
  File file_;
  Text<96> source_;
  bool named_ = false;
};

SnapshotStamp StampNow() {
  return {.resident_bytes = ResidentBytesNow(),
          .held_bytes = heap_profile.footprint()};
}

// A busy heap's samples come and go, and a snapshot takes memory itself.
bool AreAlike(uint64_t bytes, uint64_t other) {
  const auto [least, most] = std::minmax(bytes, other);
  return most - least <= most / 16 + (uint64_t{4} << 20);
}

int WriteInto(const File& folder, const SnapshotLabel& label, FileName* name,
              std::optional<StandIn>* stand_in) {
  const UnpublishedFile draft(folder);
  if (!draft.file()) return draft.file().error();
  FileSink sink(draft.file());
  const SnapshotStamp stamp = StampNow();
  auto [error, was_cut] = EncodeSnapshot(label, sink);
  if (error != 0) return error;
  // Containers that share a volume can have one pid and one start.
  constexpr int kAttempts = 100;
  for (int i = 0; i < kAttempts; ++i) {
    const uint64_t start_millis = label.start_wall_nanos / kNanosPerMilli + i;
    *name = NameFor(label, start_millis);
    error = draft.Publish(name->c_str());
    if (error == 0 && was_cut) {
      *stand_in = {label.sequence, start_millis, stamp};
    }
    if (error != EEXIST) break;
  }
  return error;
}

Path FolderPath() {
  Path path = ThisHost().folder;
  if (!ThisHost().folder_is_chosen) {
    path.Append('/', kDefaultFolderPrefix,
                Decimal{static_cast<uint64_t>(Syscall(SYS_geteuid))});
  }
  return path;
}

}  // namespace

void ReplaceStandIn(const SnapshotLabel& label, const StandIn& stand_in) {
  Path problem;
  const File folder =
      OpenFolder(FolderPath(), ThisHost().folder_is_chosen, &problem);
  if (!folder) return;
  UnpublishedFile draft(folder);
  if (!draft.file()) return;
  FileSink sink(draft.file());
  const auto [error, was_cut] = EncodeSnapshot(label, sink);
  const SnapshotStamp now = StampNow();
  if (error == 0 && !was_cut &&
      AreAlike(now.held_bytes, stand_in.stamp.held_bytes) &&
      AreAlike(now.resident_bytes, stand_in.stamp.resident_bytes)) {
    draft.Replace(NameFor(label, stand_in.start_millis).c_str());
  }
}

void WriteSnapshotFile(const SnapshotLabel& label, SnapshotOutcome* outcome) {
  const Host& host = ThisHost();
  const Path path = FolderPath();
  const File folder = OpenFolder(path, host.folder_is_chosen, &outcome->text);
  if (!folder) return;
  FileName name;
  if (const int error = WriteInto(folder, label, &name, &outcome->stand_in)) {
    outcome->text.Append("cannot write to ", path, ": ", Errno{error});
    return;
  }
  outcome->written = true;
  outcome->text.Append(path, '/', name);
  if (IsAutomatic(label.reason)) {
    PruneSnapshots(folder, name.view(), host.settings.keep_bytes);
  }
}

}  // namespace heldmem
