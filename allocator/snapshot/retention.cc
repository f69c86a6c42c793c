#include "allocator/snapshot/retention.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <tuple>

#include "base/pages.h"
#include "base/syscall.h"
#include "base/text.h"
#include "schema/format.h"

namespace heldmem {
namespace {

constexpr std::string_view kPeriodic = "periodic";

// More than this are dealt with over several snapshots.
constexpr size_t kMostFiles = size_t{1} << 16;
constexpr int kMostDeletions = 256;

std::string_view TakeLastField(std::string_view& text) {
  const size_t dash = text.rfind('-');
  if (dash == std::string_view::npos) return {};
  const std::string_view field(text.data() + dash + 1, text.size() - dash - 1);
  text = Prefix(text, dash);
  return field;
}

bool SameRun(const KeptFile& a, const KeptFile& b) {
  return a.pid == b.pid && a.start == b.start;
}

// The index of the file to delete next; 0 if all must stay.
size_t LeastUseful(std::span<const KeptFile> files) {
  size_t choice = 0;
  double least = 0;
  uint64_t last_sequence = 0;
  for (size_t i = files.size(); i-- > 1;) {
    if (i + 1 == files.size() || !SameRun(files[i], files[i + 1])) {
      last_sequence = files[i].sequence;
    } else if (SameRun(files[i - 1], files[i])) {
      const double use =
          static_cast<double>(files[i + 1].sequence - files[i - 1].sequence) /
          static_cast<double>(last_sequence - files[i].sequence);
      if (choice == 0 || use <= least) {
        std::tie(choice, least) = std::pair(i, use);
      }
    }
  }
  return choice;
}

template <typename Visit>
void ForEachEntry(const File& folder, Visit visit) {
  alignas(dirent64) char buffer[8192];
  int64_t size;
  while ((size = Syscall(SYS_getdents64, folder.fd(), buffer, sizeof buffer)) >
         0) {
    for (int64_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer + offset);
      visit(entry->d_name);
      offset += entry->d_reclen;
    }
  }
}

}  // namespace

bool IsAutomatic(std::string_view reason) { return reason == kPeriodic; }

std::optional<SnapshotName> ParseSnapshotName(std::string_view name) {
  if (!name.ends_with(kSnapshotSuffix)) return std::nullopt;
  name.remove_suffix(kSnapshotSuffix.size());
  SnapshotName parts = {};
  parts.reason = TakeLastField(name);
  for (uint64_t* number : {&parts.sequence, &parts.start, &parts.pid}) {
    const std::string_view digits = TakeLastField(name);
    if (digits.empty() ||
        digits.find_first_not_of("0123456789") != std::string_view::npos) {
      return std::nullopt;
    }
    *number = LeadingNumber(digits);
  }
  parts.program = name;
  return parts;
}

void ChooseFilesToDelete(std::span<KeptFile> files, uint64_t budget) {
  uint64_t total = 0;
  for (const KeptFile& file : files) total += file.bytes;
  std::ranges::sort(files, {}, [](const KeptFile& file) {
    return std::tuple(file.start, file.pid, file.sequence);
  });
  for (int i = 0; i < kMostDeletions && total > budget; ++i) {
    const size_t index = LeastUseful(files);
    if (index == 0) return;
    files[index].doomed = true;
    total -= files[index].bytes;
    const std::span<KeptFile> tail = files.subspan(index);
    std::rotate(tail.begin(), tail.begin() + 1, tail.end());
    files = files.first(files.size() - 1);
  }
}

void ThinSnapshots(const File& folder, std::string_view newest,
                   uint64_t budget) {
  const std::optional<SnapshotName> ours = ParseSnapshotName(newest);
  MappedArray<KeptFile> files;
  if (!ours || !files.Reset(kMostFiles)) return;
  const int64_t user = Syscall(SYS_geteuid);
  size_t count = 0;
  ForEachEntry(folder, [&](const char* entry) {
    const std::optional<SnapshotName> name = ParseSnapshotName(entry);
    struct stat info = {};
    if (name && name->program == ours->program && name->reason == kPeriodic &&
        count < kMostFiles &&
        Syscall(SYS_newfstatat, folder.fd(), entry, &info,
                AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(info.st_mode) && info.st_uid == user) {
      files[count++] = {name->pid, name->start, name->sequence,
                        static_cast<uint64_t>(info.st_size)};
    }
  });
  ChooseFilesToDelete(files.span().first(count), budget);
  for (const KeptFile& file : files.span().first(count)) {
    if (!file.doomed) continue;
    const Text<200> name(ours->program, '-', Decimal{file.pid}, '-',
                         Decimal{file.start}, '-', Decimal{file.sequence, 4},
                         '-', kPeriodic, kSnapshotSuffix);
    Syscall(SYS_unlinkat, folder.fd(), name.c_str(), 0);
  }
}

}  // namespace heldmem
