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

// For the writer. Where there is no memory or no time, some are left out.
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

  // Adds all the rest.
  void Finish(WorkBudget& budget);

  // Those whose making was not seen are under kNoRecord.
  const LiveCohorts& cohorts() const { return cohorts_; }
  std::string_view ExampleOf(RecordId stack) const;
  std::span<const std::string_view> ThreadNamesOf(RecordId stack) const;
  uint32_t sockets() const { return sockets_; }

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

  void Add(const Resource& resource, uint64_t bytes);
  void NameThread(const Resource& thread);
  void SetExample(RecordId stack, std::string_view path);
  void AddThreads(WorkBudget& budget);
  void AddDescriptors(WorkBudget& budget, SparseArray<bool, 3>& counted);
  void AddZombies(WorkBudget& budget);

  RecordId stacks_end_ = 0;
  LiveCohorts cohorts_;
  StableVector<ThreadStack> thread_stacks_;
  SparseArray<const char*, 3> examples_;      // By stack.
  SparseArray<ThreadNames, 0> thread_names_;  // Likewise.
  Arena paths_;
  uint32_t sockets_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_HOLDINGS_H_
