#include "allocator/memory/status.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"

namespace heldmem {

ProcessStatus ReadStatus(std::string_view proc) {
  ProcessStatus status;
  const File file = File::Open(Text<1100>(proc, "/status").c_str());
  ForEachLine(file, [&](std::string_view line) {
    const std::string_view key = TakeField(line, ":");
    const uint64_t number = LeadingNumber(SkipSpaces(line));
    if (key == "VmRSS") status.resident = number << 10;
    if (key == "VmHWM") status.peak_resident = number << 10;
    if (key == "RssAnon") status.anonymous = number << 10;
    if (key == "RssShmem") status.shared = number << 10;
    if (key == "RssFile") status.files = number << 10;
    if (key == "VmSwap") status.swapped = number << 10;
    if (key == "HugetlbPages") status.hugetlb = number << 10;
    if (key == "VmPTE") status.page_tables = number << 10;
    if (key == "VmData") status.writable = number << 10;
    if (key == "Threads") status.threads = number;
    if (key == "FDSize") status.descriptor_slots = number;
    if (key == "PPid") status.parent = number;
    if (key == "Seccomp") status.is_unfiltered = number == 0;
  });
  return status;
}

ProcessStatus ReadOwnStatus() { return ReadStatus(ProcPath("").view()); }

}  // namespace heldmem
