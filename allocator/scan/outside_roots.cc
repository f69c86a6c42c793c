#include "allocator/scan/outside_roots.h"

#include <errno.h>

#include <algorithm>

#include "allocator/scan/touched_pages.h"
#include "allocator/threads/own_threads.h"
#include "base/entries.h"
#include "base/kernel_copy.h"
#include "base/lines.h"
#include "platform/loader/elf_image.h"
#include "platform/loader/loaded_object.h"

namespace heldmem {
namespace {

// Saving takes about half a millisecond for each MiB.
constexpr uint64_t kMostSavedBytes = 32 << 20;
// More is a runtime's heap, whose pointers may be compressed too.
constexpr uint64_t kMostUnforkedBytes = 1 << 20;
constexpr std::string_view kNoMemoryToSave =
    "there is no memory to list its mappings";

bool IsOurData(AddressRange range) {
  const std::optional<ElfLayout> own = ReadLoadedLayout(*OwnObject());
  return own && own->extent.Contains(range.start - OwnObject()->l_addr);
}

// The writer has descriptors of its own, and the main thread's go when it ends.
Text<64> ProgramFolder() {
  Text<64> folder("/proc/self/");
  if (!MainThreadHasEnded()) return folder;
  ForEachEntry(File::Open("/proc/self/task", O_RDONLY | O_DIRECTORY),
               [&](const dirent64& entry) {
                 const auto id = static_cast<int>(LeadingNumber(entry.d_name));
                 if (id == 0 || id == ProcessId() || IsOwnThread(id)) {
                   return true;
                 }
                 folder.Append("task/", entry.d_name, '/');
                 return false;
               });
  return folder;
}

}  // namespace

OutsideRoots::~OutsideRoots() {
  regions_.Clear();
  pollers_.Clear();
}

std::string_view OutsideRoots::Consider(const Region& region) {
  if (region.is_java_heap_file) {
    return "ZGC keeps the Java heap in shared memory, which a copy does not "
           "hold still";
  }
  if (region.is_kernel_queue) {
    return "the kernel may hold pointers for its io_uring or asynchronous I/O";
  }
  const bool is_outside =
      region.is_private ? !region.is_forked : region.writable;
  if (!is_outside || region.is_device || IsOurData(region.range)) return {};
  if (region.is_private &&
      region.resident + region.swapped + region.hugetlb == 0) {
    return {};
  }
  if (region.swapped > 0 || !region.accessible) {
    return "memory that a copy would lack is swapped out or protected";
  }
  ForEachTouchedRun(region.range, [&](AddressRange run) {
    expected_bytes_ += run.size();
    if (region.is_private) unforked_bytes_ += run.size();
    return expected_bytes_ <= kMostSavedBytes;
  });
  if (unforked_bytes_ > kMostUnforkedBytes) {
    return "it keeps over 1 MiB from being copied, with MADV_DONTFORK or "
           "MADV_WIPEONFORK, as V8 does";
  }
  if (expected_bytes_ > kMostSavedBytes) {
    return "it can write to over 32 MiB of shared memory, which a copy does "
           "not hold still";
  }
  return regions_.Append(region) ? "" : kNoMemoryToSave;
}

bool OutsideRoots::FindPollers() {
  const Text<64> folder(ProgramFolder(), "fd/");
  const File descriptors = File::Open(folder.c_str(), O_RDONLY | O_DIRECTORY);
  bool has_all = static_cast<bool>(descriptors);
  ForEachEntry(descriptors, [&](const dirent64& entry) {
    char target[32];
    if (ReadLink(Text<96>(folder, entry.d_name).c_str(), target) ==
        "anon_inode:[eventpoll]") {
      has_all &= pollers_.Append(LeadingNumber(entry.d_name));
    }
  });
  return has_all;
}

std::string_view OutsideRoots::Find() {
  StableVector<Region> all;
  std::string_view problem;
  if (!ReadRegions(File::Open(ProcPath("smaps").c_str()), all)) {
    problem = "its mappings cannot be read in /proc";
  }
  for (uint32_t i = 0; i < all.size() && problem.empty(); ++i) {
    problem = Consider(all[i]);
  }
  all.Clear();
  if (!problem.empty()) return problem;
  if (!FindPollers()) {
    return "its descriptors cannot be listed in /proc, and epoll may hold "
           "pointers";
  }
  constexpr uint64_t kSpareBytes = 16 << 20;
  return words_.Reset((2 * expected_bytes_ + kSpareBytes) / sizeof(uintptr_t))
             ? ""
             : kNoMemoryToSave;
}

bool OutsideRoots::SaveRegion(const Region& region) {
  return ForEachTouchedRun(region.range, [&](AddressRange run) {
    if (run.size() / sizeof(uintptr_t) > words_.size() - used_) return false;
    iovec pages[64];
    for (uintptr_t at = run.start; at < run.end;) {
      size_t count = 0;
      for (; count < std::size(pages) && at < run.end; at += PageSize()) {
        pages[count++] = {reinterpret_cast<void*>(at), PageSize()};
      }
      GatherThroughKernel({pages, count}, &words_[used_]);
      used_ += count * PageSize() / sizeof(uintptr_t);
    }
    return true;
  });
}

bool OutsideRoots::SaveNumbersAfter(std::string_view label, const char* path) {
  const File file = File::Open(path);
  bool fits = file || file.error() == ENOENT;
  ForEachLine(file, [&](std::string_view line) {
    const size_t at = line.find(label);
    if (at == std::string_view::npos) return;
    line.remove_prefix(at + label.size());
    line = SkipSpaces(line);
    fits &= used_ < words_.size();
    if (fits) words_[used_++] = ParseHex(TakeField(line, " ")).value_or(0);
  });
  return fits;
}

bool OutsideRoots::Save() {
  using schema::RootKind;
  bool fits = true;
  Saved* next = saved_;
  const auto save = [&](RootKind kind, auto fill) {
    const auto here = [&] {
      return reinterpret_cast<uintptr_t>(words_.span().data() + used_);
    };
    const uintptr_t start = here();
    fill();
    *next++ = {kind, {start, here()}};
  };
  for (const bool is_private : {true, false}) {
    save(is_private ? RootKind::kMappingRoot : RootKind::kSharedRoot, [&] {
      for (uint32_t i = 0; i < regions_.size(); ++i) {
        if (regions_[i].is_private == is_private) {
          fits &= SaveRegion(regions_[i]);
        }
      }
    });
  }
  save(RootKind::kKernelRoot, [&] {
    const Text<64> folder = ProgramFolder();
    for (uint32_t i = 0; i < pollers_.size(); ++i) {
      fits &= SaveNumbersAfter(
          "data:", Text<96>(folder, "fdinfo/", Decimal{pollers_[i]}).c_str());
    }
    fits &= SaveNumbersAfter("/", "/proc/self/timers");
  });
  return fits;
}

}  // namespace heldmem
