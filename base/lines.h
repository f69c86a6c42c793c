// Calls `visit` with each line of `file`, without its newline. Lines are cut at
// 8 KiB. If `visit` returns a bool, false ends the reading.

#ifndef HELDMEM_BASE_LINES_H_
#define HELDMEM_BASE_LINES_H_

#include <algorithm>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "base/file.h"
#include "base/text.h"

namespace heldmem {

template <typename Visit>
void ForEachLine(const File& file, Visit visit) {
  char buffer[8192];
  size_t kept = 0;
  bool inside_long_line = false;
  for (uint64_t offset = 0;;) {
    const size_t added =
        file.ReadAt(offset, {buffer + kept, sizeof buffer - kept}).size();
    offset += added;
    std::string_view text(buffer, kept + added);
    const bool ended = text.size() < sizeof buffer;
    const bool too_long = !ended && text.find('\n') == std::string_view::npos;
    while (!text.empty() &&
           (ended || too_long || text.find('\n') != std::string_view::npos)) {
      const std::string_view line = TakeField(text, "\n");
      if constexpr (std::is_void_v<decltype(visit(line))>) {
        if (!inside_long_line) visit(line);
      } else if (!inside_long_line && !visit(line)) {
        return;
      }
      inside_long_line = too_long;
    }
    if (ended) return;
    kept = text.size();
    memmove(buffer, text.data(), kept);
  }
}

}  // namespace heldmem

#endif  // HELDMEM_BASE_LINES_H_
