// Shares of a whole, which cannot overflow as products of integers can.

#ifndef HELDMEM_REPORTS_UTIL_RATIO_H_
#define HELDMEM_REPORTS_UTIL_RATIO_H_

#include <cstdint>

namespace heldmem::reports {

// 0 if `whole` is.
inline double Ratio(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0
                    : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_UTIL_RATIO_H_
