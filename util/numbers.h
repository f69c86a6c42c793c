// Arithmetic on sizes. It is done in doubles, which cannot overflow as products
// of integers can.

#ifndef HELDMEM_UTIL_NUMBERS_H_
#define HELDMEM_UTIL_NUMBERS_H_

#include <cstdint>

namespace heldmem::inline util {

inline constexpr uint64_t kMiB = 1 << 20;

inline double Real(uint64_t number) { return static_cast<double>(number); }

// 0 if `whole` is.
inline double Ratio(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : Real(part) / Real(whole);
}

}  // namespace heldmem::inline util

#endif  // HELDMEM_UTIL_NUMBERS_H_
