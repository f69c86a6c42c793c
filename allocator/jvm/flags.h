// HotSpot's flags about memory.

#ifndef HELDMEM_ALLOCATOR_JVM_FLAGS_H_
#define HELDMEM_ALLOCATOR_JVM_FLAGS_H_

#include <optional>

#include "schema/figures.h"

namespace heldmem {

using JvmFlags = schema::JvmFlags<schema::Borrowed>;

// Also of a JVM that is still starting, since -XX:+AlwaysPreTouch can reach the
// limit then. It opens a file, so it is for jobs.
std::optional<JvmFlags> ReadJvmFlags();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_JVM_FLAGS_H_
