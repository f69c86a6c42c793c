#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <unordered_map>
#include <vector>

#include "reports/analysis/allocator_state.h"
#include "reports/analysis/exact_total.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/sites.h"
#include "reports/render/formats.h"
#include "reports/render/json_keys.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

Json Figures(const Snapshot& snapshot, View view, const Tally& tally) {
  const Estimate estimate = EstimateIn(snapshot, view, tally);
  const bool counted = TraitsOf(view).accuracy != Accuracy::kEstimated;
  Json json = {{"bytes", estimate.bytes},
               {"low", estimate.low},
               {"high", estimate.high},
               {"objects", counted ? Json(tally.objects) : Json()}};
  if (view == View::kMapped) json["mapped_size"] = tally.mapped_size;
  return json;
}

Json Figures(const Report& report, const Tally& tally) {
  return Figures(report.snapshot, report.view, tally);
}

Json Total(const Snapshot& snapshot, View view) {
  return Figures(snapshot, view, TotalOf(snapshot, view));
}

Json JvmOf(const Report& report) {
  // In the order of Jvm.
  constexpr std::string_view kKinds[] = {"", "hotspot", "hotspot_off",
                                         "hotspot_unreached", "other"};
  const Jvm jvm = report.snapshot.process.jvm;
  if (jvm == Jvm::kNoJvm) return nullptr;
  Json own;
  if (jvm != Jvm::kOtherJvm) {
    std::array<Tally, kJvmPurposes.size()> tallies;
    for (size_t i = 0; i < report.jvm_purposes.size(); ++i) {
      if (const auto purpose = report.jvm_purposes[i]) {
        tallies[static_cast<size_t>(*purpose)] +=
            report.profile.traces[i].tally;
      }
    }
    for (size_t i = 0; i < tallies.size(); ++i) {
      own[kJvmPurposes[i].key] = Figures(report, tallies[i]);
    }
  }
  Json json = {{"kind", kKinds[static_cast<size_t>(jvm)]}, {"own", own}};
  json.update(JvmKeys(report));
  return json;
}

Json PythonOf(const ProcessInfo& process) {
  // In the order of Python.
  constexpr std::string_view kSeen[] = {"",       "objects", "frames",
                                        "frames", "nothing", "nothing"};
  if (process.python == Python::kNoPython) return nullptr;
  return {{"version", process.python_minor == 0
                          ? Json()
                          : Json(fmt::format("3.{}", process.python_minor))},
          {"seen", kSeen[static_cast<size_t>(process.python)]}};
}

Json UnknownCallersOf(const Report& report) {
  const auto& [tally, advice] = report.unknown_callers;
  Json json = Figures(report, tally);
  json["share"] = Ratio(tally.bytes, report.profile.total.bytes);
  json["advice"] = TextOrNull(advice);
  return json;
}

Json HeldToInUse(const Snapshot& snapshot) {
  const std::optional<Reconciliation> figures = Reconcile(snapshot);
  if (!figures) return nullptr;
  return {{"counted_in_use", OrNull(CountedInUse(snapshot.allocator))},
          {"overhead", figures->overhead},
          {"untouched", figures->untouched},
          {"sampling_error", figures->sampling},
          {"unseen", figures->unseen}};
}

Json Hints(const Report& report) {
  Json hints = Json::array();
  if (report.view != View::kHeld) return hints;
  const Sites sites =
      FindSites(report.profile, report.jvm_purposes, kSitesForMainHolders);
  for (const MainHolder& holder :
       FindMainHolders(sites, report.profile.total)) {
    if (holder.hint.kind.empty()) continue;
    hints.push_back({{"kind", holder.hint.kind},
                     {"holder", Printable(holder.name)},
                     {"bytes", holder.tally.bytes},
                     {"text", Printable(holder.hint.text)}});
  }
  return hints;
}

// Every key but the two long lists.
Json Summary(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  const ProcessInfo& process = snapshot.process;
  const SamplingInfo& sampling = snapshot.sampling;
  Json json = {
      {"view", NameOf(report.view)},
      {"backend", TextOrNull(snapshot.allocator.name)},
      {"verdict", FindingKeys(report.verdict)},
      {"findings", ListOf(report.findings, FindingKeys)},
      {"warnings", Texts(report.warnings)},
      {"hints", Hints(report)},
      {"held_to_in_use", HeldToInUse(snapshot)},
      {"unknown_callers", UnknownCallersOf(report)},
      {"jvm", JvmOf(report)},
      {"python", PythonOf(process)},
      {"scan", ScanKeys(report)},
      {"process",
       {{"program", Printable(process.program)},
        {"pid", process.pid},
        {"attached", process.is_attached},
        {"start_millis", process.start_millis},
        {"uptime_millis", UptimeMillis(snapshot)},
        {"glibc_version", TextOrNull(process.glibc_version)}}},
      {"snapshot",
       {{"time_millis", TimeMillis(snapshot)},
        {"sequence", process.sequence},
        {"reason", TextOrNull(process.reason)},
        {"heldmem_version", TextOrNull(process.heldmem_version)}}},
      {"sampling",
       {{"interval", sampling.interval},
        {"exact", sampling.interval == 0},
        {"lost_samples", sampling.lost_samples},
        {"lost_bytes", sampling.lost_bytes},
        {"lost_frees", sampling.lost_frees},
        {"table_bytes", sampling.table_bytes},
        {"folded_stacks", sampling.folded_stacks},
        {"lost_mapping_calls", sampling.lost_mapping_calls},
        {"thinned_samples", sampling.thinned_samples},
        {"cut_short", sampling.was_cut_short}}},
  };
  for (const ViewTraits& traits : kViews) {
    json[traits.name] =
        HasView(snapshot, traits.view) ? Total(snapshot, traits.view) : Json();
  }
  json["peak"]["age_millis"] = process.peak_age_millis;
  json.update(MemoryKeys(report));
  json.update(HistoryKeys(report));
  json.update(ServiceKeys(report));
  return json;
}

// The long lists are written as text, from strings that are quoted once each.
// A tree of millions of values would take seconds to build.
class ListWriter {
 public:
  ListWriter(const Report& report, const Sink& sink)
      : report_(report), sink_(sink) {}

  void WriteStacks() {
    std::vector<std::string_view> names;
    std::vector<std::string> indexes;
    for (const Frame& frame : report_.profile.frames) {
      indexes.push_back(std::to_string(names.size()));
      names.push_back(Quoted(frame.name));
    }
    const bool counted =
        TraitsOf(report_.view).accuracy != Accuracy::kEstimated;
    Begin("stacks");
    for (const MergedTrace& trace :
         MergeTraces(report_.profile, MergeBy::kName)) {
      const Estimate estimate = report_.EstimateOf(trace.tally);
      StartItem();
      text_ +=
          fmt::format(R"({{"bytes":{},"low":{},"high":{},"objects":{},)",
                      estimate.bytes, estimate.low, estimate.high,
                      counted ? std::to_string(trace.tally.objects) : "null");
      if (report_.view == View::kMapped) {
        text_ += fmt::format(R"("mapped_size":{},)", trace.tally.mapped_size);
      }
      AppendList(R"("frames":[)", *trace.frames, names);
      AppendList(R"(],"locations":[)", *trace.frames, indexes);
      text_ += "]}";
    }
    End();
  }

  void WriteLocations() {
    constexpr std::string_view kKinds[] = {"native", "stripped", "generated",
                                           "marker", "java",     "thread",
                                           "python"};
    Begin("locations");
    for (const Frame& frame : report_.profile.frames) {
      StartItem();
      text_ +=
          fmt::format(R"({{"function":{},"symbol":{},"kind":"{}","inlined":{},)"
                      R"("module":{},"file":{},"line":{}}})",
                      Quoted(frame.name), QuotedOrNull(frame.symbol),
                      kKinds[static_cast<int>(frame.kind)], frame.inlined,
                      QuotedOrNull(frame.module), QuotedOrNull(frame.file),
                      frame.line != 0 ? std::to_string(frame.line) : "null");
    }
    End();
  }

 private:
  // `text` is interned, so its address identifies it.
  std::string_view Quoted(std::string_view text) {
    const auto [entry, added] = quoted_.try_emplace(text.data());
    if (added) entry->second = Json(Printable(text)).dump();
    return entry->second;
  }

  std::string_view QuotedOrNull(std::string_view text) {
    return text.empty() ? "null" : Quoted(text);
  }

  template <typename Text>
  void AppendList(std::string_view opening, const std::vector<uint32_t>& frames,
                  const std::vector<Text>& texts) {
    text_ += opening;
    for (const uint32_t frame : frames) {
      text_.append(texts[frame]).push_back(',');
    }
    if (!frames.empty()) text_.pop_back();
  }

  void Begin(std::string_view key) {
    sink_(fmt::format(",\n  \"{}\": [", key));
    separator_ = "\n    ";
  }

  void StartItem() {
    Flush();
    text_.append(separator_);
    separator_ = ",\n    ";
  }

  void End() {
    Flush();
    sink_("\n  ]");
  }

  void Flush() {
    sink_(text_);
    text_.clear();
  }

  const Report& report_;
  const Sink& sink_;
  std::unordered_map<const void*, std::string> quoted_;
  std::string text_;
  std::string_view separator_;
};

}  // namespace

void RenderJson(const Report& report, const Sink& sink) {
  constexpr std::string_view kClosing = "\n}";
  const std::string summary = Summary(report).dump(2);
  sink(std::string_view(summary).substr(0, summary.size() - kClosing.size()));
  ListWriter lists(report, sink);
  lists.WriteStacks();
  lists.WriteLocations();
  sink("\n}\n");
}

}  // namespace heldmem::reports
