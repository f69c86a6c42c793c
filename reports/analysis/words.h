// Matches names against short lists.

#ifndef HELDMEM_REPORTS_ANALYSIS_WORDS_H_
#define HELDMEM_REPORTS_ANALYSIS_WORDS_H_

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace heldmem::reports {

using Words = std::initializer_list<std::string_view>;

inline bool IsAny(std::string_view name, Words words) {
  return std::ranges::find(words, name) != words.end();
}

inline bool StartsWithAny(std::string_view name, Words prefixes) {
  return std::ranges::any_of(
      prefixes, [&](std::string_view word) { return name.starts_with(word); });
}

inline bool ContainsAny(std::string_view name, Words parts) {
  return std::ranges::any_of(parts, [&](std::string_view word) {
    return name.find(word) != std::string_view::npos;
  });
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_WORDS_H_
