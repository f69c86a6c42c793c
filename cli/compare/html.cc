#include <algorithm>
#include <cmath>
#include <vector>

#include "cli/compare/formats.h"
#include "reports/html/page.h"
#include "reports/render/json_values.h"
#include "util/lists.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

using reports::Json;

Json Listing(const std::string& title, const std::vector<std::string>& lines) {
  return {{"title", Printable(title)}, {"lines", reports::Texts(lines)}};
}

Json AnswerData(const Answer& answer) {
  const Deployment& deployment = answer.deployment;
  Json listings = Json::array();
  if (!deployment.lines.empty()) {
    listings.push_back(Listing(deployment.needs_heldmem
                                   ? "To deploy it:"
                                   : "To deploy it, without heldmem:",
                               deployment.lines));
    if (!deployment.note.empty()) {
      listings.push_back(Listing(deployment.note, {}));
    }
    if (!deployment.as_measured.empty()) {
      listings.push_back(Listing("To deploy exactly what was measured:",
                                 deployment.as_measured));
    }
  }
  const std::vector<std::string>& sentences = answer.sentences;
  return {
      {"kind", NameOf(answer.kind)},
      {"text", Printable(sentences.at(0))},
      {"evidence", reports::Texts({sentences.begin() + 1, sentences.end()})},
      {"listings", listings}};
}

// The run to draw: the one that failed, or else the median by `measure`.
const Run* TypicalRun(const Variant& variant, Figure measure) {
  if (variant.Failure() != nullptr) return variant.Failure();
  auto runs = Map(variant.runs, [](const Run& run) { return &run; });
  std::ranges::stable_sort(
      runs, {}, [measure](const Run* run) { return run->Get(measure); });
  return runs.empty() ? nullptr : runs[(runs.size() - 1) / 2];
}

std::string_view RoleIn(const Experiment& experiment, size_t variant) {
  if (IsRecommended(experiment, experiment.variants[variant])) {
    return "recommended";
  }
  return experiment.answer.baseline == variant ? "baseline" : "";
}

Json VariantData(const Experiment& experiment, size_t index,
                 const std::vector<Figure>& columns) {
  const Variant& variant = experiment.variants[index];
  Json figures = Json::array();
  for (const Figure figure : columns) {
    const std::optional<Spread> spread = variant.SpreadOf(figure);
    figures.push_back(spread ? Json{{"value", spread->median},
                                    {"text", MedianText(variant, figure)},
                                    {"margin", Margin(variant, figure)}}
                             : Json());
  }
  std::vector<double> millis;
  std::vector<uint64_t> rss;
  if (const Run* run = TypicalRun(variant, experiment.answer.measure)) {
    for (const RssPoint& point : run->rss_over_time) {
      millis.push_back(std::round(point.seconds * 1000));
      rss.push_back(point.bytes);
    }
  }
  return {{"name", Printable(variant.name)},
          {"role", RoleIn(experiment, index)},
          {"problem", variant.status() == Status::kOk ? "" : Mark(variant)},
          {"figures", figures},
          {"millis", millis},
          {"rss", rss}};
}

Json ComparisonData(const Experiment& experiment) {
  const std::vector<Figure> columns = ColumnsOf(experiment);
  Json headings = Json::array();
  for (const Figure figure : columns) {
    headings.push_back(TraitsOf(figure).heading);
  }
  Json variants = Json::array();
  Json outputs = Json::array();
  for (size_t i = 0; i < experiment.variants.size(); ++i) {
    variants.push_back(VariantData(experiment, i, columns));
    const Variant& variant = experiment.variants[i];
    const Run* failure = variant.Failure();
    if (failure != nullptr && !failure->last_output.empty()) {
      outputs.push_back(Listing("Last output of " + variant.name + ":",
                                failure->last_output));
    }
  }
  const auto measure = std::ranges::find(columns, experiment.answer.measure);
  return {{"headings", headings},
          {"measure", measure - columns.begin()},
          {"variants", variants},
          {"notes", reports::Texts(CaveatsOf(experiment))},
          {"outputs", outputs}};
}

}  // namespace

std::string ExperimentToHtml(const Experiment& experiment) {
  std::vector<std::string> facts = {
      FormatCount(experiment.variants.size(), "variant")};
  if (!experiment.load.empty()) facts.push_back("load: " + experiment.load);
  Json page;
  page["title"] = Title(experiment);
  page["facts"] = reports::Texts(facts);
  page["verdict"] = AnswerData(experiment.answer);
  page["comparison"] = ComparisonData(experiment);
  std::string html;
  reports::WritePage(page.dump(),
                     [&html](std::string_view text) { html += text; });
  return html;
}

}  // namespace heldmem::cli
