// How the heldmem command starts and stops the library that it loads into a
// running process. It gives an order to the file's ELF entry point, which takes
// a C string and returns an Answer, or as a JVM agent's options.
//
// An order is kDetach; or kAttach and settings, each NAME=value, a line each.
// At the entry point a second C string follows it: the wait that the thread
// goes back to, as in /proc/PID/syscall, or nothing.

#ifndef HELDMEM_SCHEMA_ATTACH_H_
#define HELDMEM_SCHEMA_ATTACH_H_

#include <cstddef>
#include <string_view>

namespace heldmem::attach {

inline constexpr std::string_view kAttach = "attach", kDetach = "detach";
inline constexpr size_t kLongestOrder = 1000;  // A JVM takes little more.

// The start of its file's name, and of a copy's.
inline constexpr std::string_view kLibraryStem = "libheldmem-attach";

enum class Answer {
  kDone = 0,
  kAlreadyAttached = 101,
  kNotAttached,
  kBadOrder,
  kSetuid,
  kSanitizer,
  kOwnMalloc,
};

}  // namespace heldmem::attach

#endif  // HELDMEM_SCHEMA_ATTACH_H_
