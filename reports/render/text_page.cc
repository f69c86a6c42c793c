#include "reports/render/text_page.h"

#include <algorithm>
#include <cmath>

#include "fmt/format.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::reports {

std::string TextPage::Styled(std::string_view text,
                             std::string_view style) const {
  if (!options_.colour || style.empty() || text.empty()) {
    return std::string(text);
  }
  return fmt::format("\x1b[{}m{}\x1b[0m", style, text);
}

void TextPage::Line(std::string_view line) {
  text_.append(line.substr(0, line.find_last_not_of(' ') + 1)).push_back('\n');
  ++lines_;
}

void TextPage::Joined(const std::vector<std::string>& parts,
                      std::string_view gap, std::string_view style) {
  std::string line;
  for (const std::string& part : parts) {
    if (!line.empty() &&
        Columns(line) + gap.size() + Columns(part) > options_.columns) {
      Line(Styled(line, style));
      line.clear();
    }
    line.append(line.empty() ? "" : gap)
        .append(Ellipsize(part, options_.columns));
  }
  if (!line.empty()) Line(Styled(line, style));
}

void TextPage::Wrapped(std::string_view text, std::string_view style) {
  const std::vector<std::string_view> words = Split(text, " ");
  Joined({words.begin(), words.end()}, " ", style);
}

void TextPage::Section(std::string_view title) {
  Line();
  Wrapped(title, kBold);
}

void TextPage::Row(std::string_view lead, size_t lead_columns,
                   std::string_view rest, std::string_view style) {
  const bool has_room = options_.columns > lead_columns + 1;
  Line(std::string(lead) +
       Styled(has_room ? Ellipsize(rest, options_.columns - lead_columns) : "",
              style));
}

std::string Bar(uint64_t part, uint64_t whole, size_t columns) {
  constexpr std::string_view kEighths[] = {" ", "▏", "▎", "▍", "▌",
                                           "▋", "▊", "▉", "█"};
  auto left = static_cast<size_t>(std::lround(
      std::min(Ratio(part, whole), 1.0) * 8 * static_cast<double>(columns)));
  std::string bar;
  for (size_t column = 0; column < columns; ++column) {
    const size_t eighths = std::min<size_t>(left, 8);
    bar += kEighths[eighths];
    left -= eighths;
  }
  return bar;
}

std::string Sparkline(const std::vector<uint64_t>& values) {
  constexpr std::string_view kLevels[] = {"▁", "▂", "▃", "▄",
                                          "▅", "▆", "▇", "█"};
  const uint64_t most = values.empty() ? 0 : std::ranges::max(values);
  std::string line;
  for (const uint64_t value : values) {
    line += kLevels[std::lround(7 * Ratio(value, most))];
  }
  return line;
}

}  // namespace heldmem::reports
