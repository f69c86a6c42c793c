// Text for people: safe names, columns, sizes and durations.

#ifndef HELDMEM_UTIL_TEXT_H_
#define HELDMEM_UTIL_TEXT_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heldmem::inline util {

// `text` as valid UTF-8 that cannot steer a terminal: each byte of a control
// character, a direction override or a bad sequence becomes "\xNN".
std::string Printable(std::string_view text);

// The terminal columns that printable text takes.
size_t Columns(std::string_view text);

// Printable text cut to `columns`, ending in "…" if anything was lost.
std::string Ellipsize(std::string_view text, size_t columns);

// The spaces that fill printable text out to `columns`.
std::string Padding(std::string_view text, size_t columns);

// `text` with `by` for each `character`.
std::string Replaced(std::string_view text, char character,
                     std::string_view by);

// The non-empty parts between any of the `separators`.
std::vector<std::string_view> Split(std::string_view text,
                                    std::string_view separators);

std::string Join(const std::vector<std::string>& words,
                 std::string_view separator);

// As exec takes its arguments. It points into `words`.
std::vector<char*> ExecArray(const std::vector<std::string>& words);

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

// A number that is all of `text`.
std::optional<uint64_t> ParseNumber(std::string_view text, int base = 10);

// An environment variable; empty if it is not set.
std::string_view Variable(const char* name);

// "812 MiB", "1.9 GiB", "96 B".
std::string FormatSize(uint64_t bytes);

// "3h12m", "45s", "120ms".
std::string FormatDuration(uint64_t millis);

// "1 site", "12,345 sites".
std::string FormatCount(uint64_t count, std::string_view noun);

// Printable, and with no meaning to Markdown.
std::string MarkdownText(std::string_view text);

}  // namespace heldmem::inline util

#endif  // HELDMEM_UTIL_TEXT_H_
