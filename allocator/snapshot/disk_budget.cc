#include "allocator/snapshot/disk_budget.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <tuple>

#include "base/entries.h"
#include "base/file.h"
#include "base/pages.h"
#include "base/text.h"
#include "platform/syscall.h"
#include "schema/format.h"

namespace heldmem {
namespace {

constexpr size_t kMostRuns = 100;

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

// Of the files that `run` may lose, the one that says least, and how much.
std::optional<std::pair<double, size_t>> LeastUsefulIn(
    std::span<const KeptFile> run) {
  const auto most_resident =
      std::ranges::max_element(run, {}, &KeptFile::resident_bytes);
  const auto most_held =
      std::ranges::max_element(run, {}, &KeptFile::held_bytes);
  std::optional<std::pair<double, size_t>> least;
  for (size_t i = 1; i + 1 < run.size(); ++i) {
    if (&run[i] == &*most_resident || &run[i] == &*most_held) continue;
    const double use =
        static_cast<double>(run[i + 1].sequence - run[i - 1].sequence) /
        static_cast<double>(run.back().sequence - run[i].sequence + 1);
    if (!least || use < least->first) least = {use, i};
  }
  return least;
}

// The index of the file to delete next, unless all must stay.
std::optional<size_t> LeastUseful(std::span<const KeptFile> files) {
  std::optional<std::pair<double, size_t>> least;
  size_t runs = 0;
  for (size_t start = 0, end = 0; start < files.size(); start = end, ++runs) {
    while (end < files.size() && SameRun(files[start], files[end])) ++end;
    const auto found = LeastUsefulIn(files.subspan(start, end - start));
    if (found && (!least || found->first < least->first)) {
      least = {found->first, start + found->second};
    }
  }
  if (runs > kMostRuns) return 0;
  if (!least) return std::nullopt;
  return least->second;
}

Text<200> NameOf(std::string_view program, const KeptFile& file) {
  return Text<200>(program, '-', Decimal{file.pid}, '-', Decimal{file.start},
                   '-', Decimal{file.sequence, 4}, '-',
                   schema::NameOf(file.reason), kSnapshotSuffix);
}

// Returns false if the file is not one that the library wrote.
bool ReadStamp(const File& folder, std::string_view program, KeptFile& file) {
  constexpr size_t kStampOffset =
      12;  // After gzip's fixed header and a length.
  char buffer[kStampOffset + sizeof(SnapshotStamp)] = {};
  File::Open(NameOf(program, file).c_str(), O_RDONLY | O_NOFOLLOW, 0,
             folder.fd())
      .ReadAt(0, buffer);
  SnapshotStamp stamp;
  memcpy(&stamp, buffer + kStampOffset, sizeof stamp);
  file.resident_bytes = stamp.resident_bytes;
  file.held_bytes = stamp.held_bytes;
  return stamp.subfield == SnapshotStamp().subfield;
}

uint64_t TotalBytes(std::span<const KeptFile> files) {
  uint64_t total = 0;
  for (const KeptFile& file : files) total += file.bytes;
  return total;
}

}  // namespace

bool IsAutomatic(schema::Reason reason) {
  return reason == schema::Reason::kPeriodic ||
         reason == schema::Reason::kLimit;
}

std::optional<SnapshotName> ParseSnapshotName(std::string_view name) {
  if (!name.ends_with(kSnapshotSuffix)) return std::nullopt;
  name.remove_suffix(kSnapshotSuffix.size());
  SnapshotName parts = {};
  const std::optional<schema::Reason> reason =
      schema::ParseReason(TakeLastField(name));
  if (!reason) return std::nullopt;
  parts.reason = *reason;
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
  uint64_t total = TotalBytes(files);
  std::ranges::sort(files, {}, [](const KeptFile& file) {
    return std::tuple(file.start, file.pid, file.sequence);
  });
  for (int i = 0; i < kMostDeletions && total > budget; ++i) {
    const std::optional<size_t> index = LeastUseful(files);
    if (!index) return;
    files[*index].to_delete = true;
    total -= files[*index].bytes;
    const std::span<KeptFile> tail = files.subspan(*index);
    std::rotate(tail.begin(), tail.begin() + 1, tail.end());
    files = files.first(files.size() - 1);
  }
}

void PruneSnapshots(const File& folder, std::string_view newest,
                    uint64_t budget) {
  const std::optional<SnapshotName> ours = ParseSnapshotName(newest);
  MappedArray<KeptFile> files;
  if (!ours || !files.Reset(kMostFiles)) return;
  const int64_t user = Syscall(SYS_geteuid);
  size_t count = 0;
  ForEachEntry(folder, [&](const dirent64& listed) {
    const char* entry = listed.d_name;
    const std::optional<SnapshotName> name = ParseSnapshotName(entry);
    struct stat info = {};
    if (name && name->program == ours->program && IsAutomatic(name->reason) &&
        count < kMostFiles &&
        StatPath(entry, &info, AT_SYMLINK_NOFOLLOW, folder.fd()) &&
        S_ISREG(info.st_mode) && info.st_uid == user) {
      files[count++] = {name->pid, name->start, name->sequence, name->reason,
                        static_cast<uint64_t>(info.st_size)};
    }
  });
  std::span<KeptFile> found = files.span().first(count);
  if (TotalBytes(found) <= budget) return;

  count = 0;
  for (KeptFile& file : found) {
    if (ReadStamp(folder, ours->program, file)) files[count++] = file;
  }
  found = found.first(count);
  // With some room to spare, so that the stamps are not read every time.
  ChooseFilesToDelete(found, budget - budget / 16);
  for (const KeptFile& file : found) {
    if (file.to_delete) {
      Syscall(SYS_unlinkat, folder.fd(), NameOf(ours->program, file).c_str(),
              0);
    }
  }
}

}  // namespace heldmem
