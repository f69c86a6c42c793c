// Lists the memfds, tmpfs files and System V segments that this process made.
// Mapped or not, they count against its cgroup.

#ifndef HELDMEM_ALLOCATOR_MEMORY_SHARED_FILES_H_
#define HELDMEM_ALLOCATOR_MEMORY_SHARED_FILES_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "allocator/memory/resources.h"
#include "allocator/profile/tracking.h"
#include "base/lines.h"
#include "platform/syscall.h"

namespace heldmem {

// Calls `visit(resource, measure)` while `goes_on()`. `measure()` gives
// the bytes, or nothing if it has gone, and may take some system calls.
template <typename GoesOn, typename Visit>
void ForEachSharedFile(GoesOn goes_on, Visit visit) {
  bool has_segments = false;
  Resource resource;
  const auto measure = [&] { return BytesInFile(resource); };
  for (RecordId id = kNoRecord;
       goes_on() && heap_profile.CopyResource(&id, &resource);) {
    has_segments |= resource.kind == ResourceKind::kSystemVSegment;
    if (resource.descriptor >= 0) visit(resource, measure);
  }
  if (!has_segments) return;

  const uint64_t self = ProcessId();
  ForEachLine(File::Open("/proc/sysvipc/shm"), [&](std::string_view line) {
    enum { kId = 1, kCreator = 4, kResident = 14, kSwapped, kColumns };
    uint64_t columns[kColumns];
    for (uint64_t& column : columns) {
      line = SkipSpaces(line);
      column = LeadingNumber(TakeField(line, " "));
    }
    resource = {.kind = ResourceKind::kSystemVSegment,
                .key = KeyOfSegment(columns[kId])};
    const std::optional bytes = columns[kResident] + columns[kSwapped];
    if (columns[kCreator] == self && heap_profile.FillInResource(&resource)) {
      visit(resource, [&] { return bytes; });
    }
    return goes_on();
  });
}

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_SHARED_FILES_H_
