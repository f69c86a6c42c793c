// Lines of text for a terminal: wrapped, styled and counted.

#ifndef HELDMEM_REPORTS_RENDER_TEXT_PAGE_H_
#define HELDMEM_REPORTS_RENDER_TEXT_PAGE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reports/render/formats.h"

namespace heldmem::reports {

// SGR parameters.
inline constexpr std::string_view kPlain;
inline constexpr std::string_view kBold = "1";
inline constexpr std::string_view kFaint = "2";
inline constexpr std::string_view kRed = "31";
inline constexpr std::string_view kYellow = "33";
inline constexpr std::string_view kBlue = "34";

// All text that it is given must be printable.
class TextPage {
 public:
  explicit TextPage(const TextOptions& options) : options_(options) {}

  const TextOptions& options() const { return options_; }
  const std::string& text() const { return text_; }
  size_t lines() const { return lines_; }

  std::string Styled(std::string_view text, std::string_view style) const;

  void Line(std::string_view line = "");
  // Joins `parts`, and starts a new line where the next would not fit.
  void Joined(const std::vector<std::string>& parts, std::string_view gap,
              std::string_view style);
  void Wrapped(std::string_view text, std::string_view style = kPlain);
  // A blank line, and the title.
  void Section(std::string_view title);
  // `lead`, which takes `lead_columns`, and as much of `rest` as fits.
  void Row(std::string_view lead, size_t lead_columns, std::string_view rest,
           std::string_view style = kPlain);

 private:
  const TextOptions& options_;
  std::string text_;
  size_t lines_ = 0;
};

// Eight steps to a column, padded to `columns`.
std::string Bar(uint64_t part, uint64_t whole, size_t columns);

// A column for each value, from zero to the largest.
std::string Sparkline(const std::vector<uint64_t>& values);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_TEXT_PAGE_H_
