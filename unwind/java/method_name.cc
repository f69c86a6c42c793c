#include "unwind/java/method_name.h"

#include <algorithm>

namespace heldmem {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool IsLetter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

bool IsHexDigit(char c) {
  return IsDigit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F');
}

// The length of the number that `text` starts with. Words can be spelt in hex,
// so such a number must be long, and have a digit.
size_t NumberLength(std::string_view text) {
  constexpr size_t kShortestHash = 6;
  size_t hex = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (IsHexDigit(text[i])) {
      hex = i + 1;
    } else if (hex != i || i == 0 || (text[i] != '-' && text[i] != '_')) {
      break;
    }
  }
  if (hex >= kShortestHash && std::ranges::any_of(Prefix(text, hex), IsDigit)) {
    return hex;
  }
  return std::ranges::find_if_not(text, IsDigit) - text.begin();
}

std::string_view WithoutAddress(std::string_view class_name) {
  // It follows a plus from JDK 15. Before, a slash if it is there at all.
  const size_t last = class_name.find_last_of("+/");
  if (last == std::string_view::npos) return class_name;
  const std::string_view tail(class_name.begin() + last, class_name.end());
  return tail.starts_with("+0x") ||
                 (tail.size() > 1 && tail[0] == '/' && IsDigit(tail[1]))
             ? Prefix(class_name, last)
             : class_name;
}

}  // namespace

MethodName JavaMethodName(std::string_view class_name, std::string_view method,
                          bool without_numbers) {
  // Generated classes can have names of any length.
  constexpr size_t kLongestClass = 768;
  std::string_view rest = Prefix(WithoutAddress(class_name), kLongestClass);
  MethodName name;
  while (rest.find('/') != std::string_view::npos) {
    name.Append(TakeField(rest, "/"), '.');
  }
  for (bool in_word = false; without_numbers && !rest.empty();) {
    const size_t number = in_word && !IsDigit(rest[0]) ? 0 : NumberLength(rest);
    name.Append(number > 0 ? '#' : rest[0]);
    in_word = number == 0 && IsLetter(rest[0]);
    rest.remove_prefix(std::max<size_t>(number, 1));
  }
  return name.Append(rest, '.', method);
}

}  // namespace heldmem
