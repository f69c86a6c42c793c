// The asking side of the protocol in schema/request.h. Each function throws
// Error with the cause, which may be the process's own.

#ifndef HELDMEM_PROCESS_REQUEST_H_
#define HELDMEM_PROCESS_REQUEST_H_

#include <cstdint>
#include <functional>
#include <string>

#include "process/target.h"

namespace heldmem::process {

// Has the process write a snapshot, and returns a path that works from here.
std::string RequestSnapshotFile(const Target& target, int64_t timeout_millis);

// The bytes of a snapshot, for which no file is written.
std::string RequestSnapshotBytes(const Target& target, int64_t timeout_millis);

// The same two with a scan. `watcher` hears how many bytes have been scanned,
// and each time the timeout begins anew.
using ScanWatcher = std::function<void(uint64_t)>;
std::string RequestScanFile(const Target& target, int64_t timeout_millis,
                            const ScanWatcher& watcher);
std::string RequestScanBytes(const Target& target, int64_t timeout_millis,
                             const ScanWatcher& watcher);

// Resident bytes.
struct TrimOutcome {
  uint64_t before = 0;
  uint64_t after = 0;
};

// Has the process's allocator give its free memory back to the kernel.
TrimOutcome RequestTrim(const Target& target, int64_t timeout_millis);

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_REQUEST_H_
