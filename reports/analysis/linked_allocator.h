// Recognises an allocator that was linked into a file under names of its own,
// as Rust's jemalloc is. Only the mappings that it makes can be seen.

#ifndef HELDMEM_ANALYSIS_LINKED_ALLOCATOR_H_
#define HELDMEM_ANALYSIS_LINKED_ALLOCATOR_H_

#include <string>
#include <string_view>

#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// "the linked-in jemalloc" for one of its functions; otherwise empty.
std::string_view LinkedAllocatorOf(std::string_view function,
                                   std::string_view module);

// What is and is not seen of the one that has mapped most; empty if none has.
std::string DescribeLinkedAllocator(const Snapshot& snapshot);

}  // namespace heldmem::reports

#endif  // HELDMEM_ANALYSIS_LINKED_ALLOCATOR_H_
