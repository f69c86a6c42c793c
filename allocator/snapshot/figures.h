// Fills in the schema's messages about the process as a whole, and writes them.

#ifndef ALLOCATOR_SNAPSHOT_FIGURES_H_
#define ALLOCATOR_SNAPSHOT_FIGURES_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "allocator/memory/survey.h"
#include "allocator/snapshot/encoder.h"
#include "allocator/snapshot/profile_stream.h"
#include "allocator/snapshot/stack_picker.h"

namespace heldmem {

void WriteProcess(const SnapshotLabel& label, uint64_t resident_bytes,
                  uint64_t peak_age_millis, const Survey& survey,
                  ProfileStream& out);

// The allocator's figures, the ledger and the cgroup's.
void WriteMemory(const Survey& survey, ProfileStream& out);

void WriteSampling(const HeapProfile::Extent& extent, size_t table_bytes,
                   const std::optional<StackPicker>& picker, bool was_cut,
                   ProfileStream& out);

}  // namespace heldmem

#endif  // ALLOCATOR_SNAPSHOT_FIGURES_H_
