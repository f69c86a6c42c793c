#include "allocator/memory/regions.h"

#include "allocator/threads/own_threads.h"
#include "base/lines.h"
#include "base/text.h"

namespace heldmem {
namespace {

Region::Kind KindOf(std::string_view name) {
  if (name == "[stack]") return Region::Kind::kMainStack;
  if (name.empty() || name == "[heap]" || name.starts_with("[anon:") ||
      name.starts_with("[stack:")) {
    return Region::Kind::kAnonymous;
  }
  for (const std::string_view prefix :
       {"/memfd:", "/dev/zero", "/dev/shm/", "/SYSV", "[anon_shmem:"}) {
    if (name.starts_with(prefix)) return Region::Kind::kShared;
  }
  return Region::Kind::kFile;
}

Region ParseHeading(std::string_view line) {
  Region region;
  region.range.start = ParseHex(TakeField(line, "-")).value_or(0);
  region.range.end = ParseHex(TakeField(line, " ")).value_or(0);
  const std::string_view rights = TakeField(line, " ");
  region.accessible = !rights.starts_with("---");
  region.writable = rights.find('w') != std::string_view::npos;
  region.is_private = !rights.ends_with('s');
  region.offset = ParseHex(TakeField(line, " ")).value_or(0);
  TakeField(line, ":");
  const uint64_t device = ParseHex(TakeField(line, " ")).value_or(0);
  const uint64_t inode = LeadingNumber(TakeField(line, " "));
  const std::string_view name = SkipSpaces(line);
  region.kind = KindOf(name);
  region.is_java_heap_file = IsJavaHeapFile(name);
  region.is_kernel_queue =
      name.ends_with("[io_uring]") || name.starts_with("/[aio]");
  // System V segments are numbered apart from the other files on their device.
  region.object =
      inode ^ device << 40 ^ uint64_t { name.starts_with("/SYSV") } << 63;
  return region;
}

void ParseFlags(std::string_view flags, Region& region) {
  while (!flags.empty()) {
    const std::string_view flag = TakeField(flags, " ");
    region.is_device |= flag == "io" || flag == "pf";
    region.is_forked &= flag != "dc" && flag != "wf";
  }
}

}  // namespace

uintptr_t ReachOf(const StableVector<Region>& regions, uint32_t index) {
  uintptr_t end = regions[index].range.end;
  for (++index; index < regions.size() && regions[index].range.start == end &&
                regions[index].kind == Region::Kind::kAnonymous;
       ++index) {
    end = regions[index].range.end;
  }
  return end;
}

bool ReadRegions(const File& smaps, StableVector<Region>& regions) {
  bool complete = true;
  Region* current = nullptr;
  ForEachLine(smaps, [&](std::string_view line) {
    // The lines under a heading start with a capital.
    if (!line.empty() && (line[0] < 'A' || line[0] > 'Z')) {
      const Region region = ParseHeading(line);
      // A region that grew while the file was being read can be listed twice.
      const bool repeated =
          regions.size() > 0 &&
          region.range.start < regions[regions.size() - 1].range.end;
      complete = !MustStop() && (repeated || regions.Append(region));
      current = complete && !repeated ? &regions[regions.size() - 1] : nullptr;
      return complete;
    }
    if (current == nullptr) return true;
    const std::string_view key = TakeField(line, ":");
    if (key == "VmFlags") ParseFlags(line, *current);
    uint64_t* figure = key.ends_with("_Hugetlb")     ? &current->hugetlb
                       : key.starts_with("Private_") ? &current->unshared
                       : key == "Anonymous"          ? &current->anonymous
                       : key == "Rss"                ? &current->resident
                       : key == "AnonHugePages"      ? &current->huge
                       : key == "LazyFree"           ? &current->lazy_free
                       : key == "Swap"               ? &current->swapped
                                                     : nullptr;
    if (figure != nullptr) *figure += LeadingNumber(SkipSpaces(line)) * 1024;
    return true;
  });
  return complete && regions.size() > 0;
}

}  // namespace heldmem
