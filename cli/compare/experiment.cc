#include "cli/compare/experiment.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "fmt/format.h"
#include "util/text.h"

namespace heldmem::cli {

double Rounded(Unit unit, double value) {
  const double steps = unit == Unit::kBytes || unit == Unit::kCount ? 1 : 1e6;
  return std::round(value * steps) / steps;
}

std::optional<double> Run::Get(Figure figure) const {
  const auto found = figures.find(figure);
  if (found == figures.end()) return std::nullopt;
  return Rounded(TraitsOf(figure).unit, found->second);
}

const Run* Variant::Failure() const {
  for (const Run& run : runs) {
    if (run.status != Status::kOk) return &run;
  }
  return nullptr;
}

Status Variant::status() const {
  if (runs.empty()) return Status::kNotRun;
  const Run* failure = Failure();
  return failure != nullptr ? failure->status : Status::kOk;
}

bool Variant::IsUntuned() const {
  return settings.empty() && (backend.empty() || backend == "glibc");
}

bool Variant::IsConfirmed() const {
  return status() == Status::kOk &&
         std::ranges::none_of(
             runs, [](const Run& run) { return run.allocator.empty(); });
}

std::optional<Spread> Variant::SpreadOf(Figure figure) const {
  std::vector<double> values;
  for (const Run& run : runs) {
    if (const auto value = run.Get(figure)) values.push_back(*value);
  }
  if (values.empty() || status() != Status::kOk) return std::nullopt;
  std::ranges::sort(values);
  const size_t count = values.size();
  Spread spread = {.count = count,
                   .median = (values[(count - 1) / 2] + values[count / 2]) / 2,
                   .low = values.front(),
                   .high = values.back()};
  for (const double value : values) {
    spread.mean += value / static_cast<double>(count);
  }
  for (const double value : values) {
    spread.variance += std::pow(value - spread.mean, 2) /
                       static_cast<double>(std::max<size_t>(count - 1, 1));
  }
  return spread;
}

std::string FormatFigure(Figure figure, double value) {
  switch (TraitsOf(figure).unit) {
    case Unit::kBytes:
      return FormatSize(static_cast<uint64_t>(value));
    case Unit::kShare:
      return Fixed(100 * value, 0) + "%";
    case Unit::kCount:
      return Fixed(value, 0);
    case Unit::kSeconds:
      break;
  }
  if (value >= 100) return FormatDuration(static_cast<uint64_t>(value * 1000));
  return Fixed(value, value < 10 ? 2 : 1) + "s";
}

std::string Fixed(double value, int decimals) {
  return fmt::format("{:.{}f}", value, decimals);
}

std::string ShellWord(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+=:,./@%").find(static_cast<char>(c)) !=
               std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return "'" + Replaced(word, '\'', "'\\''") + "'";
}

std::vector<std::string> Assignments(const Variables& variables) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : variables) {
    lines.push_back(ShellWord(name) + "=" + ShellWord(value));
  }
  return lines;
}

}  // namespace heldmem::cli
