// Writes what a snapshot says of each stack.

#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_SAMPLES_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_SAMPLES_H_

#include <cstdint>
#include <optional>

#include "allocator/memory/live_cohorts.h"
#include "allocator/memory/survey.h"
#include "allocator/scan/scan.h"
#include "allocator/snapshot/locations.h"
#include "allocator/snapshot/profile_stream.h"
#include "allocator/snapshot/stack_picker.h"

namespace heldmem {

struct StackFigures {
  const HeapProfile::Extent& extent;
  const LiveCohorts& cohorts;
  const Survey& survey;
};

// About how long a snapshot takes after its survey, if it picks few stacks.
uint64_t LeastNanosToWrite(const HeapProfile::Extent& extent);

// Nothing if there is time to write all stacks.
std::optional<StackPicker> PickerFor(const StackFigures& figures);

// Marks in `used` the frames that the samples refer to.
void WriteSamples(const StackFigures& figures,
                  const std::optional<StackPicker>& picker,
                  const ScanFindings* scanned, UsedFrames& used,
                  ProfileStream& out);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_SAMPLES_H_
