// gzip, in memory.

#ifndef HELDMEM_REPORTS_SNAPSHOT_GZIP_H_
#define HELDMEM_REPORTS_SNAPSHOT_GZIP_H_

#include <cstddef>
#include <string>
#include <string_view>

namespace heldmem::reports {

bool IsGzip(std::string_view bytes);

// Throws Error if `bytes` is cut or corrupt, or inflates past `limit`.
std::string Gunzip(std::string_view bytes, size_t limit);

std::string Gzip(std::string_view bytes);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_GZIP_H_
