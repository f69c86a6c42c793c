// Made-up snapshots, for unit tests.

#ifndef HELDMEM_REPORTS_SNAPSHOT_FIXTURES_H_
#define HELDMEM_REPORTS_SNAPSHOT_FIXTURES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// An exact snapshot of "demo", pid 42, with no stacks yet.
Snapshot EmptySnapshot();

// Adds a stack that holds `bytes` in one block, and has allocated twice that.
// Frames go innermost first, as "name", "name@file:line", "library+0xOFFSET",
// "library!name", "java!name", "perf!name", "[generated code]", "[thread NAME]"
// or "[marker]".
Stack& AddStack(Snapshot& snapshot, const std::vector<std::string>& frames,
                uint64_t bytes);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_FIXTURES_H_
