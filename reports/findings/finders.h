// The table of all that can be found. A finder is a pure function of the facts,
// in a file of its own, and knows nothing of the others.

#ifndef HELDMEM_REPORTS_FINDINGS_FINDERS_H_
#define HELDMEM_REPORTS_FINDINGS_FINDERS_H_

#include <array>
#include <optional>
#include <vector>

#include "reports/findings/facts.h"
#include "reports/findings/finding.h"

namespace heldmem::reports {

using Finder = std::optional<Finding>(const Facts&);

Finder FindMallocLeak, FindLost, FindPythonLeak, FindPythonArenas, FindGoHeap,
    FindPoolLeak, FindPoolMemory, FindJvmCompiler, FindAwaitingGc,
    FindCodeCache, FindMappingLeak, FindMappingCount, FindThreadLeak,
    FindSharedMemory, FindMetaspaceLeak, FindKernelMemory, FindSockets,
    FindZombies, FindUnattributed, FindLazyFree, FindHugePages, FindRetention,
    FindJavaHeap, FindOutsideMalloc, FindPageCache, FindMappedFiles, FindPaused,
    FindAtLimit;

// Of two findings that rank alike, the one that is earlier here comes first.
inline constexpr std::array kFinders = {
    &FindMallocLeak,  // Blocks from malloc keep piling up.
    &FindLost,        // Nothing points to many, whether they still come or not.
    &FindPythonLeak,  // Python's small objects do.
    &FindPoolLeak,    // A pool's blocks or chunks do.
    &FindMappingLeak,    // Direct mappings do.
    &FindMappingCount,   // Their number nears vm.max_map_count.
    &FindThreadLeak,     // Threads pile up, alive or never joined.
    &FindSharedMemory,   // Memfds, tmpfs files or System V segments.
    &FindMetaspaceLeak,  // The JVM keeps loading classes.
    &FindJvmCompiler,    // Its compiler's arenas run away.
    &FindSockets,        // The container's socket buffers.
    &FindKernelMemory,   // What else the kernel keeps for it.
    &FindZombies,        // Children that nobody waits for.
    &FindUnattributed,   // Memory grows, and no call explains it.
    &FindLazyFree,       // Pages given up with MADV_FREE are still resident.
    &FindHugePages,      // Huge pages are mostly empty.
    &FindRetention,      // The allocator keeps what the program freed.
    &FindPythonArenas,   // Python's does, or has much that is not sampled.
    &FindPoolMemory,     // A pool has far more memory than blocks.
    &FindGoHeap,         // Go's heap grows, or is large.
    &FindAwaitingGc,     // Direct buffers may be garbage.
    &FindJavaHeap,       // The Java heap cannot fit, or is filling up.
    &FindCodeCache,      // The JVM's code cache is full.
    &FindOutsideMalloc,  // Mappings, thread stacks or metaspace are large.
    &FindPageCache,      // The container is full of files that can be dropped.
    &FindMappedFiles,    // The process is.
    &FindPaused,         // Growth has stopped, perhaps only with the traffic.
    &FindAtLimit,        // The limit is near, whatever the reason.
};

// Adds what a scan says of the blocks that `finding` is about.
void ApplyScan(const Facts& facts, Finding& finding);

struct Judgement {
  // Leaks first, by how soon each would kill, and then the rest by size.
  std::vector<Finding> findings;
  // The first of them. Without one, it says that the process is steady, or why
  // that cannot be said.
  Finding verdict;
};

Judgement Judge(const Facts& facts);

// Only the findings, with nothing said of the limit.
std::vector<Finding> FindAll(const Facts& facts);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_FINDERS_H_
