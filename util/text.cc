#include "util/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <iterator>

namespace heldmem::inline util {
namespace {

struct Character {
  char32_t code = 0;
  size_t bytes = 1;
};

// The first character of non-empty `text`. A bad sequence gives one byte with
// code 0, which is not printable.
Character FirstCharacter(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const size_t bytes = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC0 || lead > 0xF4 || text.size() < bytes) return {};
  char32_t code = lead & (0x7FU >> bytes);
  for (size_t i = 1; i < bytes; ++i) {
    if ((text[i] & 0xC0) != 0x80) return {};
    code = code << 6 | (text[i] & 0x3F);
  }
  constexpr char32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kSmallest[bytes] || code > 0x10FFFF || surrogate) return {};
  return {code, bytes};
}

bool IsPrintable(char32_t code) {
  const bool control = code < 0x20 || (code >= 0x7F && code <= 0x9F);
  const bool reorders_or_breaks_line = code == 0x200E || code == 0x200F ||
                                       (code >= 0x2028 && code <= 0x202E) ||
                                       (code >= 0x2066 && code <= 0x2069);
  return !control && !reorders_or_breaks_line;
}

// wcwidth would need a UTF-8 locale, which a small image does not have.
size_t ColumnsOf(char32_t code) {
  const bool wide = (code >= 0x2E80 && code <= 0xD7A3) ||
                    (code >= 0xFF00 && code <= 0xFF60) || code >= 0x1F300;
  return wide ? 2 : 1;
}

std::string OneDecimal(double value) {
  const int64_t tenths = std::llround(value * 10);
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10);
}

}  // namespace

std::string Printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
    return std::string(text);
  }
  constexpr char kHex[] = "0123456789abcdef";
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const Character next = FirstCharacter(text);
    for (const char byte : text.substr(0, next.bytes)) {
      if (IsPrintable(next.code)) {
        result += byte;
      } else {
        result += {'\\', 'x', kHex[byte >> 4 & 15], kHex[byte & 15]};
      }
    }
    text.remove_prefix(next.bytes);
  }
  return result;
}

size_t Columns(std::string_view text) {
  size_t columns = 0;
  while (!text.empty()) {
    const Character next = FirstCharacter(text);
    columns += ColumnsOf(next.code);
    text.remove_prefix(next.bytes);
  }
  return columns;
}

std::string Ellipsize(std::string_view text, size_t columns) {
  if (Columns(text) <= columns) return std::string(text);
  size_t end = 0;
  for (size_t used = 1;;) {
    const Character next = FirstCharacter(text.substr(end));
    used += ColumnsOf(next.code);
    if (used > columns) break;
    end += next.bytes;
  }
  return std::string(text.substr(0, end)) + "…";
}

std::string Padding(std::string_view text, size_t columns) {
  return std::string(columns - std::min(columns, Columns(text)), ' ');
}

std::string Replaced(std::string_view text, char character,
                     std::string_view by) {
  std::string result;
  for (const char& c : text) {
    result += c == character ? by : std::string_view(&c, 1);
  }
  return result;
}

std::vector<std::string_view> Split(std::string_view text,
                                    std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start < text.size();) {
    const size_t end =
        std::min(text.find_first_of(separators, start), text.size());
    if (end > start) parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string Join(const std::vector<std::string>& words,
                 std::string_view separator) {
  std::string text;
  for (const std::string& word : words) {
    if (&word != &words.front()) text += separator;
    text += word;
  }
  return text;
}

std::vector<char*> ExecArray(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](const std::string& word) {
    return const_cast<char*>(word.c_str());
  });
  return pointers;
}

std::optional<uint64_t> ParseNumber(std::string_view text, int base) {
  uint64_t number = 0;
  const auto [stop, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || stop != text.data() + text.size()) {
    return std::nullopt;
  }
  return number;
}

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string FormatSize(uint64_t bytes) {
  if (bytes < 1000) return std::to_string(bytes) + " B";
  constexpr const char* kUnits[] = {" KiB", " MiB", " GiB",
                                    " TiB", " PiB", " EiB"};
  double value = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  // Three digits at most, so that sizes line up.
  for (; value >= 999.5 && unit + 1 < std::size(kUnits); ++unit) value /= 1024;
  return (value < 9.95 ? OneDecimal(value)
                       : std::to_string(std::llround(value))) +
         kUnits[unit];
}

std::string FormatDuration(uint64_t millis) {
  const uint64_t seconds = millis / 1000;
  const uint64_t minutes = seconds / 60;
  const uint64_t hours = minutes / 60;
  using std::to_string;
  if (seconds == 0) return to_string(millis) + "ms";
  if (seconds < 10) return OneDecimal(static_cast<double>(millis) / 1000) + "s";
  if (minutes == 0) return to_string(seconds) + "s";
  if (hours == 0) {
    return to_string(minutes) + "m" + to_string(seconds % 60) + "s";
  }
  if (hours < 24) return to_string(hours) + "h" + to_string(minutes % 60) + "m";
  return to_string(hours / 24) + "d" + to_string(hours % 24) + "h";
}

std::string FormatCount(uint64_t count, std::string_view noun) {
  std::string text = std::to_string(count);
  for (size_t digits = text.size(); digits > 3;) text.insert(digits -= 3, ",");
  text.append(" ").append(noun);
  if (count != 1) text += noun.ends_with('s') ? "es" : "s";
  return text;
}

std::string MarkdownText(std::string_view text) {
  std::string escaped;
  for (const char c : Printable(text)) {
    if (std::string_view("\\`*_[]<>|&~#$").find(c) != std::string_view::npos) {
      escaped += '\\';
    }
    escaped += c;
  }
  return escaped;
}

}  // namespace heldmem::inline util
