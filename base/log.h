// The library's only output. A message never goes into a data file, and a
// closed or full stderr never harms the program.

#ifndef HELDMEM_BASE_LOG_H_
#define HELDMEM_BASE_LOG_H_

#include <string_view>

namespace heldmem {

// Notes which file stderr is, while that is sure to be what the user meant.
void RememberStderr();

// Writes "heldmem: ", `message` without its control characters, and a newline
// to stderr. Says nothing if descriptor 2 may since have become a data file.
void LogLine(std::string_view message);

}  // namespace heldmem

#endif  // HELDMEM_BASE_LOG_H_
