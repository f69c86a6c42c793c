#include <algorithm>
#include <cmath>

#include "cli/compare/formats.h"
#include "cli/compare/variants.h"
#include "reports/render/json_values.h"
#include "util/error.h"
#include "util/lists.h"

namespace heldmem::cli {
namespace {

using reports::Json;

constexpr int kVersion = 1;
constexpr double kLargestFigure = 1e18;  // Any figure fits in 64 bits.
constexpr int kMaxDepth = 16;

Json Number(Unit unit, std::optional<double> value) {
  if (!value) return {};
  if (unit == Unit::kBytes || unit == Unit::kCount) return std::llround(*value);
  return Rounded(unit, *value);
}

template <typename Names, typename Enum>
std::string NameIn(const Names& names, Enum value) {
  return std::string(names[static_cast<size_t>(value)]);
}

Json ToJson(const Variables& variables) {
  Json object = Json::object();
  for (const auto& [name, value] : variables) {
    object[Printable(name)] = Printable(value);
  }
  return object;
}

Json RunToJson(const Run& run) {
  Json json;
  json["status"] = NameIn(kStatusNames, run.status);
  json["problem"] = reports::TextOrNull(run.problem);
  json["last_output"] = reports::Texts(run.last_output);
  for (const FigureTraits& traits : kFigures) {
    json[std::string(traits.key)] = Number(traits.unit, run.Get(traits.figure));
  }
  json["processes"] = run.processes;
  json["snapshot"] = reports::TextOrNull(run.snapshot);
  json["allocator"] = reports::TextOrNull(run.allocator);
  json["allocator_version"] = reports::TextOrNull(run.allocator_version);
  json["leak"] = reports::TextOrNull(run.leak);
  json["idle_from_seconds"] = Number(Unit::kSeconds, run.idle_from_seconds);
  Json& points = json["rss_over_time"] = Json::array();
  for (const RssPoint& point : run.rss_over_time) {
    points.push_back({Number(Unit::kSeconds, point.seconds), point.bytes});
  }
  return json;
}

Json VariantToJson(const Variant& variant) {
  const Run* failure = variant.Failure();
  Json json;
  json["name"] = Printable(variant.name);
  json["backend"] =
      reports::TextOrNull(variant.backend.empty() && !variant.runs.empty()
                              ? variant.runs[0].allocator
                              : variant.backend);
  json["backend_is_chosen"] = !variant.backend.empty();
  json["env"] = ToJson(variant.settings);
  json["preload"] = reports::TextOrNull(variant.preload);
  json["status"] = NameIn(kStatusNames, variant.status());
  json["problem"] = reports::TextOrNull(failure ? failure->problem : "");
  json["last_output"] =
      failure ? reports::Texts(failure->last_output) : Json::array();
  json["confirmed"] = variant.IsConfirmed();
  Json spreads;
  for (const FigureTraits& traits : kFigures) {
    const std::string key(traits.key);
    json[key] = spreads[key] = nullptr;
    if (const std::optional<Spread> spread = variant.SpreadOf(traits.figure)) {
      json[key] = Number(traits.unit, spread->median);
      spreads[key]["low"] = Number(traits.unit, spread->low);
      spreads[key]["high"] = Number(traits.unit, spread->high);
    }
  }
  json["spread"] = std::move(spreads);
  json["runs"] = reports::ListOf(variant.runs, RunToJson);
  return json;
}

Json VariantName(const Experiment& experiment, std::optional<size_t> variant) {
  return reports::TextOrNull(variant ? experiment.variants[*variant].name : "");
}

Json AnswerToJson(const Experiment& experiment) {
  const Answer& answer = experiment.answer;
  Json json;
  json["kind"] = NameOf(answer.kind);
  json["text"] = Printable(Join(answer.sentences, " "));
  json["baseline"] = VariantName(experiment, answer.baseline);
  json["measure"] = std::string(TraitsOf(answer.measure).key);
  json["saving_bytes"] = Number(Unit::kBytes, answer.saving_bytes);
  json["extra_cpu_seconds"] = Number(Unit::kSeconds, answer.extra_cpu_seconds);
  json["deploy"] = reports::Texts(answer.deployment.lines);
  json["deploy_needs_heldmem"] = answer.deployment.needs_heldmem;
  json["deploy_note"] = reports::TextOrNull(answer.deployment.note);
  json["deploy_as_measured"] = reports::Texts(answer.deployment.as_measured);
  return json;
}

std::string Text(const Json& json) {
  return json.is_null() ? "" : json.get<std::string>();
}

std::optional<double> Amount(const Json& json) {
  if (json.is_null()) return std::nullopt;
  const auto value = json.get<double>();
  if (!(value >= 0 && value <= kLargestFigure)) {
    throw Error("a figure is out of range");
  }
  return value;
}

const Json& List(const Json& json, const char* key) {
  if (!json.at(key).is_array()) throw Error(std::string(key) + " is no list");
  return json.at(key);
}

std::vector<std::string> Lines(const Json& json, const char* key) {
  return Map(List(json, key), Text);
}

template <typename Enum, typename Names>
Enum ValueIn(const Names& names, const Json& json) {
  const auto found = std::ranges::find(names, Text(json));
  if (found == names.end()) throw Error("'" + Text(json) + "' is not known");
  return static_cast<Enum>(found - names.begin());
}

Run RunFromJson(const Json& json) {
  Run run;
  run.status = ValueIn<Status>(kStatusNames, json.at("status"));
  run.problem = Text(json.at("problem"));
  run.last_output = Lines(json, "last_output");
  for (const FigureTraits& traits : kFigures) {
    if (const auto value = Amount(json.at(std::string(traits.key)))) {
      run.figures[traits.figure] = *value;
    }
  }
  run.processes = static_cast<size_t>(Amount(json.at("processes")).value_or(1));
  run.snapshot = Text(json.at("snapshot"));
  run.allocator = Text(json.at("allocator"));
  run.allocator_version = Text(json.at("allocator_version"));
  run.leak = Text(json.at("leak"));
  run.idle_from_seconds = Amount(json.at("idle_from_seconds"));
  for (const Json& point : List(json, "rss_over_time")) {
    run.rss_over_time.push_back(
        {Amount(point.at(0)).value_or(0),
         static_cast<uint64_t>(Amount(point.at(1)).value_or(0))});
  }
  return run;
}

Variant VariantFromJson(const Json& json) {
  Variant variant;
  variant.name = Text(json.at("name"));
  if (json.at("backend_is_chosen").get<bool>()) {
    variant.backend = Text(json.at("backend"));
  }
  for (const auto& setting : json.at("env").items()) {
    variant.settings[setting.key()] = Text(setting.value());
  }
  variant.preload = Text(json.at("preload"));
  variant.runs = Map(List(json, "runs"), RunFromJson);
  return variant;
}

Experiment FromJson(const Json& json) {
  if (!json.contains("experiment_version")) {
    throw Error("not the JSON of `heldmem compare`");
  }
  if (json.at("experiment_version") != kVersion) {
    throw Error("saved by another version of heldmem");
  }
  Experiment experiment;
  experiment.mode = ValueIn<Mode>(kModeNames, json.at("mode"));
  experiment.command = Lines(json, "command");
  experiment.load = Text(json.at("load"));
  experiment.folder = Text(json.at("folder"));
  for (const Figure figure : kMeasures) {
    if (Text(json.at("rank_by")) == TraitsOf(figure).key) {
      experiment.rank_by = figure;
    }
  }
  experiment.interrupted = json.at("interrupted").get<bool>();
  experiment.notes = Lines(json, "notes");
  if (List(json, "variants").size() > kMaxVariants) {
    throw Error("more than " + FormatCount(kMaxVariants, "variant"));
  }
  experiment.variants = Map(json.at("variants"), VariantFromJson);
  return experiment;
}

}  // namespace

std::string ExperimentToJson(const Experiment& experiment) {
  Json json;
  json["experiment_version"] = kVersion;
  json["mode"] = NameIn(kModeNames, experiment.mode);
  json["command"] = reports::Texts(experiment.command);
  json["load"] = reports::TextOrNull(experiment.load);
  json["folder"] = reports::TextOrNull(experiment.folder);
  json["rank_by"] = reports::TextOrNull(
      experiment.rank_by ? TraitsOf(*experiment.rank_by).key : "");
  json["interrupted"] = experiment.interrupted;
  json["best"] = VariantName(experiment, experiment.answer.best);
  json["answer"] = AnswerToJson(experiment);
  json["notes"] = reports::Texts(experiment.notes);
  json["variants"] = reports::ListOf(experiment.variants, VariantToJson);
  return json.dump() + "\n";
}

Experiment ExperimentFromJson(std::string_view text) {
  const auto limit_depth = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > kMaxDepth) throw Error("nested too deeply");
    return true;
  };
  try {
    return FromJson(Json::parse(text, limit_depth));
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    // Without the library's "[json.exception...] ".
    throw Error("damaged: " + std::string(what.substr(what.find("] ") + 2)));
  }
}

}  // namespace heldmem::cli
