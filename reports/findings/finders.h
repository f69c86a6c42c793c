// The table of all that can be found. A finder is a pure function of the facts,
// in a file of its own, and knows nothing of the others.

#ifndef HELDMEM_REPORTS_FINDINGS_FINDERS_H_
#define HELDMEM_REPORTS_FINDINGS_FINDERS_H_

#include <array>
#include <optional>
#include "reports/findings/finding.h"

namespace heldmem::reports {

using Finder = std::optional<Finding>(const Facts&);

Finder FindLeak, FindRetention, FindOutsideMalloc, FindTmpfs, FindPageCache,
    FindMappedFiles;

// In order of rank: the verdict is that of the first to find something.
inline constexpr std::array kFinders = {
    &FindLeak,           // Blocks from malloc keep piling up.
    &FindRetention,      // The allocator keeps what the program freed.
    &FindOutsideMalloc,  // Mappings, thread stacks or metaspace.
    &FindTmpfs,          // The container is full of files in memory.
    &FindPageCache,      // It is full of files that the kernel can drop.
    &FindMappedFiles,    // The process is.
};

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_FINDERS_H_
