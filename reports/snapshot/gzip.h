// gzip, in memory.

#ifndef HELDMEM_REPORTS_SNAPSHOT_GZIP_H_
#define HELDMEM_REPORTS_SNAPSHOT_GZIP_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "util/error.h"

namespace heldmem::reports {

class CutShort : public Error {
 public:
  CutShort() : Error("the file is cut short") {}
};

bool IsGzip(std::string_view bytes);

// Throws CutShort, or Error if `bytes` is corrupt or inflates past `limit`.
std::string Gunzip(std::string_view bytes, size_t limit);

std::string Gzip(std::string_view bytes);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_GZIP_H_
