// Reads snapshots, trusting nothing in them.

#ifndef HELDMEM_REPORTS_SNAPSHOT_READER_H_
#define HELDMEM_REPORTS_SNAPSHOT_READER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "reports/snapshot/snapshot.h"
#include "schema/format.h"

namespace heldmem::reports {

// Limits, all far above real use. docs/snapshot-format.md states them,
// and those in schema/.
inline constexpr size_t kMaxDecodingBytes = 1 << 30;
inline constexpr size_t kMaxTableEntries = 4'000'000;
inline constexpr size_t kMaxStackDepth = 16'384;  // Inlined frames included.
inline constexpr size_t kMaxTotalFrames = 64'000'000;
inline constexpr size_t kMaxStringBytes = 16 << 10;  // Longer ones are cut.

// For a report that shows a few rows.
inline constexpr size_t kMostStacksInSummary = 200'000;

// Decodes the bytes of a file, gzipped or not. Throws Error with the cause.
// More than `most_stacks` are folded; see folding.h.
Snapshot DecodeSnapshot(std::string_view bytes, size_t most_stacks = SIZE_MAX);

// Throws Error with the path and the cause.
Snapshot ReadSnapshot(const std::string& path, size_t most_stacks = SIZE_MAX);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_READER_H_
