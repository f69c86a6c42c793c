// The outcome of a trim, given the resident bytes before and after it.

#ifndef HELDMEM_REPORTS_RENDER_TRIM_H_
#define HELDMEM_REPORTS_RENDER_TRIM_H_

#include <cstdint>
#include <string>

namespace heldmem::reports {

std::string TrimText(uint64_t before, uint64_t after);
std::string TrimJson(uint64_t before, uint64_t after);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_TRIM_H_
