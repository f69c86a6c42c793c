// Checks of invariants. They are on in the unit tests and in
// libheldmem_checked.so, and cost the shipped library nothing. They allocate
// nothing and work on any thread, in any context.

#ifndef BASE_CHECK_H_
#define BASE_CHECK_H_

#define HELDMEM_CHECK(condition)           \
  (!::heldmem::kChecksAreOn || (condition) \
       ? void()                            \
       : ::heldmem::FailCheck(__FILE__, __LINE__, #condition))

namespace heldmem {

#ifndef HELDMEM_NO_CHECKS
inline constexpr bool kChecksAreOn = true;
#else
inline constexpr bool kChecksAreOn = false;
#endif

// Prints one line, and kills the process whatever its signal handlers.
[[noreturn]] void FailCheck(const char* file, unsigned line,
                            const char* condition);

}  // namespace heldmem

#endif  // BASE_CHECK_H_
