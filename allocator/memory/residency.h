// Tells which of this process's pages are in memory, without touching them.
//
// Its time follows resident memory, not address space. Where the kernel cannot
// skip what is empty, a search through a huge void is cut short, and the rest
// of its range is taken to be empty. So is everything once MustStop(). The
// kernel's lock on the mappings is held for a few milliseconds at most.

#ifndef HELDMEM_ALLOCATOR_MEMORY_RESIDENCY_H_
#define HELDMEM_ALLOCATOR_MEMORY_RESIDENCY_H_

#include <cstdint>
#include <optional>

#include "base/file.h"
#include "base/pages.h"
#include "platform/address_range.h"

namespace heldmem {

class Residency {
 public:
  struct Count {
    uint64_t bytes = 0;
    // Of those, in pages that others map too, as all map the page of zeros.
    // It needs the page map.
    uint64_t shared = 0;
  };

  Residency();

  // If not, every page is taken to be resident.
  bool available() const { return pagemap_ || IsUnfiltered(); }
  bool has_page_map() const { return static_cast<bool>(pagemap_); }

  bool IsResident(uintptr_t address);
  // The first resident page that `range` meets, or else its end.
  uintptr_t NextResident(AddressRange range);
  // From there, the first place in it for a whole huge page; or else its end.
  uintptr_t NextStretch(AddressRange range);
  // It may stop once it has counted `enough`.
  Count CountResident(AddressRange range, uint64_t enough = UINT64_MAX);
  uint64_t ResidentBytes(AddressRange range) {
    return CountResident(range).bytes;
  }

  // In pages that no other process maps; 0 without the page map.
  uint64_t UnsharedBytes(AddressRange range) {
    const Count count = has_page_map() ? CountResident(range) : Count();
    return count.bytes - count.shared;
  }

  // In anonymous transparent huge pages; nothing if the kernel cannot be asked.
  std::optional<uint64_t> HugeBytes(AddressRange range);

  // Whether a void costs next to nothing, so that no search is cut.
  bool SkipsVoids();
  uint64_t searches_cut() const { return searches_cut_; }

 private:
  static constexpr uint64_t kBatchPages = 512;
  enum : uint8_t { kResident = 1, kShared = 2 };
  static constexpr size_t kFlagsPerByte = 4;

  // A survey passes over the same pages many times, and that is most of what it
  // costs. So a batch is remembered for about as long as two passes take.
  struct Recent {
    uint64_t batch;
    uint64_t until_millis;
    uint8_t flags[kBatchPages / kFlagsPerByte];
  };

  // Whether the process is free of seccomp filters. Common ones kill for
  // mincore and for ioctl.
  bool IsUnfiltered() const;
  void Load(uint64_t batch);
  // Where `batch` is remembered or should be; null without memory.
  Recent* PlaceOf(uint64_t batch);
  void ReadPageMap(uint64_t batch);
  uintptr_t SkipVoid(AddressRange range);

  File pagemap_;
  mutable std::optional<bool> unfiltered_;
  std::optional<bool> can_scan_;
  // How many more empty batches may be read. Resident ones add to it.
  uint64_t patience_ = 1 << 17;
  uint64_t searches_cut_ = 0;

  uint64_t batch_ = UINT64_MAX;
  uint64_t resident_in_batch_ = 0;
  uint64_t shared_in_batch_ = 0;
  uint8_t flags_[kBatchPages];

  MappedArray<Recent> recent_;
  uint64_t recent_millis_ = 0;
};

// The process's resident bytes, by the kernel's running count; 0 without /proc.
uint64_t ResidentBytesNow();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_RESIDENCY_H_
