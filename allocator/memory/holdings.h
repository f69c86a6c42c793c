// The mappings, threads, shared files and zombies that are there, by the stack
// that made them, by kind and by age. See Holding in the snapshot schema.

#ifndef HELDMEM_ALLOCATOR_MEMORY_HOLDINGS_H_
#define HELDMEM_ALLOCATOR_MEMORY_HOLDINGS_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "allocator/backend/work_budget.h"
#include "allocator/memory/live_cohorts.h"
#include "allocator/profile/heap_profile.h"
#include "base/pages.h"
#include "base/sparse_array.h"

namespace heldmem {

// For the writer. Where there is no memory, some are left out.
class Holdings {
 public:
  Holdings() = default;
  ~Holdings();
  Holdings(const Holdings&) = delete;
  Holdings& operator=(const Holdings&) = delete;

  bool Begin(const HeapProfile::Extent& extent);

  // The ledger calls these as it goes.
  void AddMapping(const DirectMapping& mapping, uint64_t resident);
  void AddThreadStack(AddressRange range, uint64_t resident);
  void NameMappedFile(RecordId stack, AddressRange region);

  // Adds all the rest. Once `budget` is spent, some files stand for the others.
  void Finish(WorkBudget& budget);

  // Those whose making was not seen are under kNoRecord.
  const LiveCohorts& cohorts() const { return cohorts_; }
  std::string_view ExampleOf(RecordId stack) const;
  std::span<const std::string_view> ThreadNamesOf(RecordId stack) const;
  uint32_t sockets() const { return sockets_; }
  // Whether that, or the holdings of files, were scaled up from a part.
  bool is_estimate() const { return is_estimate_; }

 private:
  struct ThreadStack {
    AddressRange range;
    uint64_t resident;
  };

  struct ThreadNames {
    uint32_t threads;
    uint32_t count;
    std::string_view names[8];
  };

  using FileSet = SparseArray<bool, 3>;  // By key.

  void Add(const Resource& resource, uint64_t bytes, uint32_t weight = 1);
  void NameThread(const Resource& thread);
  void SetExample(RecordId stack, std::string_view path);
  void AddThreads();
  void AddRecordedFiles(WorkBudget& budget, FileSet& counted);
  void AddDescriptors(WorkBudget& budget, FileSet& counted);
  void AddDescriptor(uint64_t descriptor, uint32_t weight, FileSet& counted);
  void AddZombies(WorkBudget& budget);

  RecordId stacks_end_ = 0;
  LiveCohorts cohorts_;
  StableVector<ThreadStack> thread_stacks_;
  SparseArray<const char*, 3> examples_;      // By stack.
  SparseArray<ThreadNames, 0> thread_names_;  // Likewise.
  Arena paths_;
  uint32_t sockets_ = 0;
  uint32_t picked_files_ = 0;
  bool is_estimate_ = false;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_HOLDINGS_H_
