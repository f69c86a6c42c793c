#include <algorithm>
#include <cmath>

#include "cli/compare/formats.h"
#include "reports/render/text_page.h"
#include "util/lists.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

using Row = std::vector<std::string>;

std::string BarOf(const Experiment& experiment, const Variant& variant,
                  size_t width) {
  const Figure measure = experiment.answer.measure;
  double longest = 1;
  for (const Variant& other : experiment.variants) {
    longest =
        std::max(longest, other.SpreadOf(measure).value_or(Spread()).median);
  }
  const std::optional<Spread> spread = variant.SpreadOf(measure);
  if (!spread) return "";
  const std::string bar = reports::Bar(static_cast<uint64_t>(spread->median),
                                       static_cast<uint64_t>(longest), width);
  return bar.substr(0, bar.find(' '));
}

size_t Widest(const Row& cells) {
  size_t width = 0;
  for (const std::string& cell : cells) width = std::max(width, Columns(cell));
  return width;
}

// The heading, then a cell for each variant, all of one width.
Row TextColumn(const Experiment& experiment, Figure figure, bool margins) {
  Row values;
  Row tails;
  for (const Variant& variant : experiment.variants) {
    values.push_back(MedianText(variant, figure));
    const std::string margin = margins ? Margin(variant, figure) : "";
    tails.push_back(margin.empty() ? "" : " " + margin);
  }
  const size_t tail_width = Widest(tails);
  Row cells = {std::string(TraitsOf(figure).heading)};
  for (size_t i = 0; i < values.size(); ++i) {
    cells.push_back(values[i] + tails[i] + Padding(tails[i], tail_width));
  }
  const size_t width = Widest(cells) + 2;
  for (std::string& cell : cells) cell.insert(0, Padding(cell, width));
  return cells;
}

std::string TextTable(const Experiment& experiment, size_t columns) {
  constexpr size_t kLongestName = 40;
  constexpr size_t kShortestBar = 8;
  constexpr size_t kLongestBar = 24;
  Row names = {"  variant"};
  for (const Variant& variant : experiment.variants) {
    names.push_back((IsRecommended(experiment, variant) ? "* " : "  ") +
                    Ellipsize(Printable(variant.name), kLongestName));
  }
  const size_t name_width = Widest(names);
  for (std::string& name : names) name += Padding(name, name_width);

  // Where there is no room for every margin, the deciding figure keeps its own.
  Row lines;
  for (const bool all_margins : {true, false}) {
    lines = names;
    for (const Figure figure : ColumnsOf(experiment)) {
      const Row cells =
          TextColumn(experiment, figure,
                     all_margins || figure == experiment.answer.measure);
      for (size_t i = 0; i < lines.size(); ++i) lines[i] += cells[i];
    }
    if (Widest(lines) + 2 + kShortestBar <= columns) break;
  }
  const size_t bar_width =
      std::clamp(columns - std::min(columns, Widest(lines) + 2), kShortestBar,
                 kLongestBar);
  std::string text = lines[0];
  if (experiment.answer.best) {
    text.append("  ").append(TraitsOf(experiment.answer.measure).heading);
  }
  for (size_t i = 0; i < experiment.variants.size(); ++i) {
    const Variant& variant = experiment.variants[i];
    text += "\n" +
            (variant.status() == Status::kOk
                 ? lines[i + 1] + "  " + BarOf(experiment, variant, bar_width)
                 : names[i + 1] + "  " + Mark(variant));
  }
  return text + "\n";
}

std::string Wrap(const std::string& paragraph,
                 const reports::TextOptions& options, std::string_view style) {
  reports::TextPage page(options);
  page.Wrapped(Printable(paragraph), style);
  return page.text();
}

// Indented, which is a code block in Markdown too.
std::string Block(const std::vector<std::string>& lines) {
  std::string text = "\n";
  for (const std::string& line : lines) text += "    " + Printable(line) + "\n";
  return text;
}

// All that follows the table. `paragraph` writes text, and `headline` the first
// sentence of the answer.
template <typename Paragraph, typename Headline>
std::string Conclusion(const Experiment& experiment, const Paragraph& paragraph,
                       const Headline& headline) {
  std::string text;
  for (const Variant& variant : experiment.variants) {
    const Run* failure = variant.Failure();
    if (failure == nullptr || failure->last_output.empty()) continue;
    text += "\n" + paragraph("Last output of " + variant.name + ":") +
            Block(failure->last_output);
  }
  const std::vector<std::string> caveats = CaveatsOf(experiment);
  if (!caveats.empty()) text += "\n" + paragraph(Join(caveats, " "));

  const std::vector<std::string>& sentences = experiment.answer.sentences;
  text += "\n" + headline(sentences.at(0));
  if (sentences.size() > 1) {
    text += paragraph(Join({sentences.begin() + 1, sentences.end()}, " "));
  }
  const Deployment& deployment = experiment.answer.deployment;
  if (deployment.lines.empty()) return text;
  text +=
      "\n" +
      paragraph(deployment.needs_heldmem ? "To deploy it:"
                                         : "To deploy it, without heldmem:") +
      Block(deployment.lines);
  if (!deployment.note.empty()) text += "\n" + paragraph(deployment.note);
  if (!deployment.as_measured.empty()) {
    text += paragraph("To deploy exactly what was measured:") +
            Block(deployment.as_measured);
  }
  return text;
}

std::string CsvText(const std::string& raw) {
  std::string text = Printable(raw);
  // A spreadsheet would run it as a formula.
  if (text.find_first_of("=+-@") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"") == text.npos) return text;
  return '"' + Replaced(text, '"', "\"\"") + '"';
}

}  // namespace

std::vector<Figure> ColumnsOf(const Experiment& experiment) {
  std::vector<Figure> columns;
  for (const FigureTraits& traits : kFigures) {
    const auto has_it = [&traits](const Variant& variant) {
      return variant.SpreadOf(traits.figure).has_value();
    };
    if (!traits.heading.empty() &&
        std::ranges::any_of(experiment.variants, has_it)) {
      columns.push_back(traits.figure);
    }
  }
  return columns;
}

std::string MedianText(const Variant& variant, Figure figure) {
  const std::optional<Spread> spread = variant.SpreadOf(figure);
  return spread ? FormatFigure(figure, spread->median) : "-";
}

std::string Margin(const Variant& variant, Figure figure) {
  const std::optional<Spread> spread = variant.SpreadOf(figure);
  const Unit unit = TraitsOf(figure).unit;
  if (!spread || unit == Unit::kShare || unit == Unit::kCount) return "";
  double margin = (spread->high - spread->low) / 2;
  const std::optional<Spread> sampling = variant.SpreadOf(Figure::kHeldMargin);
  if (figure == Figure::kHeld && sampling) {
    margin = std::max(margin, sampling->median / std::sqrt(sampling->count));
  }
  if (spread->count == 1 && margin == 0) return "";
  if (spread->median == 0) {
    return margin == 0 ? "" : "±" + FormatFigure(figure, margin);
  }
  return "±" + Fixed(100 * margin / spread->median, 0) + "%";
}

std::string Mark(const Variant& variant) {
  const Run* failure = variant.Failure();
  if (failure == nullptr) return "not run";
  return (failure->status == Status::kNoEffect ? "NO EFFECT: " : "FAILED: ") +
         Printable(failure->problem);
}

std::string Title(const Experiment& experiment) {
  return Printable(Join(Map(experiment.command, ShellWord), " "));
}

bool IsRecommended(const Experiment& experiment, const Variant& variant) {
  const Answer& answer = experiment.answer;
  return answer.saving_bytes && &experiment.variants[*answer.best] == &variant;
}

std::vector<std::string> CaveatsOf(const Experiment& experiment) {
  size_t fewest_runs = SIZE_MAX;
  size_t most_runs = 0;
  size_t processes = 1;
  std::vector<std::string> unconfirmed;
  for (const Variant& variant : experiment.variants) {
    if (variant.status() != Status::kOk) continue;
    fewest_runs = std::min(fewest_runs, variant.runs.size());
    most_runs = std::max(most_runs, variant.runs.size());
    if (!variant.IsConfirmed()) unconfirmed.push_back(variant.name);
    for (const Run& run : variant.runs) {
      processes = std::max(processes, run.processes);
    }
  }
  std::vector<std::string> caveats;
  if (experiment.interrupted) {
    caveats.emplace_back("Interrupted: these are the runs that finished.");
  }
  const std::string noun =
      experiment.mode == Mode::kProduction ? "instance" : "run";
  if (most_runs == 1) {
    caveats.push_back("With one " + noun + " each, the noise is not known.");
  } else if (most_runs > 1) {
    caveats.push_back(
        "Medians of " +
        (fewest_runs < most_runs ? std::to_string(fewest_runs) + " to " : "") +
        FormatCount(most_runs, noun) + ", ± half their range.");
  }
  if (processes > 1) {
    caveats.push_back("RSS covers up to " + FormatCount(processes, "process") +
                      ", with shared pages counted once.");
  }
  if (!unconfirmed.empty()) {
    caveats.push_back(
        "Not confirmed, since the largest process gave no snapshot: " +
        Join(unconfirmed, ", ") + ".");
  }
  caveats.insert(caveats.end(), experiment.notes.begin(),
                 experiment.notes.end());
  return caveats;
}

std::string ExperimentToText(const Experiment& experiment,
                             const reports::TextOptions& options) {
  const auto paragraph = [&options](const std::string& text) {
    return Wrap(text, options, reports::kPlain);
  };
  const auto headline = [&options](const std::string& text) {
    return Wrap(text, options, reports::kBold);
  };
  return Ellipsize(Title(experiment), std::max<size_t>(options.columns, 2)) +
         "\n\n" + TextTable(experiment, options.columns) +
         Conclusion(experiment, paragraph, headline);
}

std::string ExperimentToMarkdown(const Experiment& experiment) {
  const std::vector<Figure> columns = ColumnsOf(experiment);
  std::string text = Block({Title(experiment)}).substr(1) + "\n| variant |";
  std::string rule = "| --- |";
  for (const Figure figure : columns) {
    text.append(" ").append(TraitsOf(figure).heading).append(" |");
    rule += " ---: |";
  }
  text += " |\n" + rule + " --- |\n";
  for (const Variant& variant : experiment.variants) {
    constexpr size_t kBarWidth = 12;
    const char* stress = IsRecommended(experiment, variant) ? "**" : "";
    Row cells = {stress + MarkdownText(variant.name) + stress};
    for (const Figure figure : columns) {
      const std::string margin = Margin(variant, figure);
      cells.push_back(MedianText(variant, figure) +
                      (margin.empty() ? "" : " " + margin));
    }
    cells.push_back(variant.status() == Status::kOk
                        ? BarOf(experiment, variant, kBarWidth)
                        : MarkdownText(Mark(variant)));
    text += "| " + Join(cells, " | ") + " |\n";
  }
  return text +
         Conclusion(
             experiment,
             [](const std::string& line) { return MarkdownText(line) + "\n"; },
             [](const std::string& line) {
               return "**" + MarkdownText(line) + "**\n";
             });
}

std::string ExperimentToCsv(const Experiment& experiment) {
  Row headings = {"name", "env", "status", "problem", "runs", "best"};
  for (const FigureTraits& traits : kFigures) {
    for (const char* suffix : {"", "_low", "_high"}) {
      headings.push_back(std::string(traits.key) + suffix);
    }
  }
  std::string text = Join(headings, ",") + "\n";
  for (size_t i = 0; i < experiment.variants.size(); ++i) {
    const Variant& variant = experiment.variants[i];
    const Run* failure = variant.Failure();
    Row cells = {
        CsvText(variant.name),
        CsvText(Join(Assignments(variant.settings), " ")),
        std::string(kStatusNames[static_cast<size_t>(variant.status())]),
        CsvText(failure ? failure->problem : ""),
        std::to_string(variant.runs.size()),
        experiment.answer.best == i ? "true" : "false"};
    for (const FigureTraits& traits : kFigures) {
      const std::optional<Spread> spread = variant.SpreadOf(traits.figure);
      const bool whole =
          traits.unit == Unit::kBytes || traits.unit == Unit::kCount;
      for (const auto part : {&Spread::median, &Spread::low, &Spread::high}) {
        cells.push_back(spread ? Fixed(*spread.*part, whole ? 0 : 3) : "");
      }
    }
    text += Join(cells, ",") + "\n";
  }
  return text;
}

}  // namespace heldmem::cli
