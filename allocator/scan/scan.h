// Finds the sampled blocks that nothing points to, and what holds the others.
//
// The threads stand still while the process is copied, and the copy does the
// work. The writer tends it, and kills it when memory runs short or the program
// needs the process to itself. It is a child that no wait of the program's sees
// and that sends no signal.

#ifndef HELDMEM_ALLOCATOR_SCAN_SCAN_H_
#define HELDMEM_ALLOCATOR_SCAN_SCAN_H_

#include <cstdint>
#include <string_view>

#include "allocator/profile/heap_profile.h"
#include "allocator/scan/findings.h"
#include "base/text.h"
#include "schema/figures.h"

namespace heldmem {

// Hears how much has been scanned. Returns false if nobody waits any more.
struct ScanProgress {
  bool (*tell)(uint64_t token, uint64_t bytes) = nullptr;
  uint64_t token = 0;
};

// For the writer.
class Scan {
 public:
  Scan();
  ~Scan();
  Scan(const Scan&) = delete;
  Scan& operator=(const Scan&) = delete;

  // Judges the blocks that were born by `moment_millis`.
  void Run(const HeapProfile::Extent& extent, uint64_t moment_millis,
           ScanProgress progress);

  schema::Scan<schema::Borrowed> summary() const;
  // Null unless it was proved.
  const ScanFindings* findings() const {
    return summary_.outcome == schema::ScanOutcome::kProved ? findings_
                                                            : nullptr;
  }

 private:
  template <typename... Parts>
  bool Fail(schema::ScanOutcome outcome, const Parts&... parts) {
    summary_.outcome = outcome;
    problem_.Append(parts...);
    return false;
  }
  bool MayGoOn();
  bool StartCopy(const HeapProfile::Extent& extent, uint64_t moment_millis);
  bool TendCopy(ScanProgress progress);

  const uint32_t interruptions_;
  schema::Scan<schema::Borrowed> summary_;
  Text<300> problem_;
  ScanFindings* findings_ = nullptr;
  size_t findings_size_ = 0;
  uint64_t margin_ = 0;  // The least room with which it goes on.
  int copy_ = 0;
};

// Something more urgent needs the writer, so a scan that has begun gives up.
void InterruptScan();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SCAN_SCAN_H_
