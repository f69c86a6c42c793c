// Builds and splits text without allocating.

#ifndef HELDMEM_BASE_TEXT_H_
#define HELDMEM_BASE_TEXT_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace heldmem {

struct Decimal {
  uint64_t value;
  size_t min_digits = 1;
};

struct Hex {
  uint64_t value;
  size_t min_digits = 1;
};

// An errno value, written as strerror would without a locale.
struct Errno {
  int value;
};

std::string_view DescribeErrno(int error);

// A string of at most N - 1 bytes. What does not fit is dropped.
template <size_t N>
class Text {
 public:
  constexpr Text() = default;

  template <typename... Parts>
  explicit Text(const Parts&... parts) {
    Append(parts...);
  }

  template <typename... Parts>
  Text& Append(const Parts&... parts) {
    (AppendPart(parts), ...);
    return *this;
  }

  void Truncate(size_t size) {
    size_ = std::min(size, size_);
    data_[size_] = '\0';
  }

  const char* c_str() const { return data_; }
  std::string_view view() const { return {data_, size_}; }
  bool empty() const { return size_ == 0; }
  bool full() const { return size_ == N - 1; }

 private:
  void AppendPart(std::string_view part) {
    const size_t size = std::min(part.size(), N - 1 - size_);
    std::copy_n(part.data(), size, data_ + size_);
    size_ += size;
    data_[size_] = '\0';
  }
  template <size_t M>
  void AppendPart(const Text<M>& part) {
    AppendPart(part.view());
  }
  void AppendPart(char part) { AppendPart({&part, 1}); }
  void AppendPart(Decimal part) {
    AppendDigits(part.value, 10, part.min_digits);
  }
  void AppendPart(Hex part) { AppendDigits(part.value, 16, part.min_digits); }
  void AppendPart(Errno part) {
    const std::string_view known = DescribeErrno(part.value);
    if (!known.empty()) return AppendPart(known);
    Append("error ", Decimal{static_cast<uint64_t>(part.value)});
  }

  void AppendDigits(uint64_t value, uint64_t base, size_t min_digits) {
    char digits[20];
    size_t start = sizeof digits;
    while (start > 0 && (value > 0 || sizeof digits - start < min_digits)) {
      digits[--start] = "0123456789abcdef"[value % base];
      value /= base;
    }
    AppendPart({digits + start, sizeof digits - start});
  }

  char data_[N] = {};
  size_t size_ = 0;
};

using Path = Text<4096>;

// Removes from `text` everything up to and including the first of `separators`,
// and returns what came before it.
inline std::string_view TakeField(std::string_view& text,
                                  std::string_view separators) {
  const size_t end = std::min(text.find_first_of(separators), text.size());
  const std::string_view field(text.data(), end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return field;
}

inline std::string_view BaseName(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

// The first `size` bytes at most. Unlike substr, it has no exception to link.
inline std::string_view Prefix(std::string_view text, size_t size) {
  return {text.data(), std::min(size, text.size())};
}

inline std::string_view SkipSpaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r"), text.size()));
  return text;
}

// All of `digits`, of either case.
std::optional<uint64_t> ParseHex(std::string_view digits);

// The number that `text` starts with; 0 if none.
inline uint64_t LeadingNumber(std::string_view text) {
  uint64_t number = 0;
  for (const char digit : text) {
    if (digit < '0' || digit > '9') break;
    number = number * 10 + (digit - '0');
  }
  return number;
}

}  // namespace heldmem

#endif  // HELDMEM_BASE_TEXT_H_
