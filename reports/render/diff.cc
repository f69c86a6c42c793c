#include <algorithm>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/render/formats.h"
#include "reports/render/json_keys.h"
#include "reports/render/json_values.h"
#include "reports/render/sentences.h"
#include "reports/render/text_page.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

constexpr size_t kDefaultRows = 8;

void WriteSide(std::string_view side, const SnapshotSummary& summary,
               TextPage& page) {
  std::string text = Describe(summary.process) + "  up " +
                     FormatDuration(summary.uptime_millis);
  if (summary.resident) {
    text += "  " + FormatSize(*summary.resident) + " resident";
  }
  page.Row(page.Styled(side, kFaint), side.size(), text);
}

void WriteChange(const Change& change, std::string_view label, TextPage& page) {
  const std::string delta = fmt::format(
      "  {:>8}", (change.delta() < 0 ? "-" : "+") + FormatSize(change.size()));
  const std::string rest =
      fmt::format(" {:<5} {:>7} → {:>7}  ",
                  Margin({change.size(), change.size(),
                          change.size() + 2 * change.Margin()}),
                  FormatSize(change.before), FormatSize(change.after));
  page.Row(page.Styled(delta, change.delta() < 0 ? kBlue : kRed) +
               page.Styled(rest, kFaint),
           Columns(delta + rest), label);
}

void WriteParts(const Diff& diff, TextPage& page) {
  if (diff.parts.empty()) return;
  const Change total = {diff.before.resident.value_or(0),
                        diff.after.resident.value_or(0)};
  page.Section("Resident memory");
  WriteChange(total, "in all", page);
  for (const PartChange& part : diff.parts) {
    if (part.change.size() > std::max(total.before, total.after) / 100) {
      WriteChange(part.change, part.label, page);
    }
  }
}

void WriteFindings(const Diff& diff, bool grew, TextPage& page) {
  const size_t rows =
      page.options().top == 0 ? kDefaultRows : page.options().top;
  size_t count = 0;
  Change others;
  for (const StackChange& standout : diff.standouts) {
    if ((standout.change.delta() > 0) != grew) continue;
    if (count++ == 0) page.Section(grew ? "Grew" : "Shrank");
    if (count > rows) {
      others += standout.change;
      continue;
    }
    std::string label = standout.holder;
    for (const std::string& caller : standout.callers) label += " < " + caller;
    if (standout.stack_count > 1) {
      label += " (" + FormatCount(standout.stack_count, "stack") + ")";
    }
    WriteChange(standout.change, Printable(label), page);
  }
  if (count > rows) {
    WriteChange(others, FormatCount(count - rows, "other"), page);
  }
}

Json JsonOf(const Change& change) {
  const auto margin = static_cast<int64_t>(change.Margin());
  return {{"bytes", change.delta()},
          {"low", change.delta() - margin},
          {"high", change.delta() + margin},
          {"old", change.before},
          {"new", change.after}};
}

// Of a figure, or of each in an object. Null where either is.
Json ChangeFrom(const Json& before, Json after) {
  if (before.is_null() || after.is_null()) return nullptr;
  if (!after.is_object()) {
    return Change{before.get<uint64_t>(), after.get<uint64_t>()}.delta();
  }
  for (const auto& [key, value] : after.items()) {
    value = ChangeFrom(before[key], value);
  }
  return after;
}

Json RssOf(const Diff& diff) {
  return ChangeFrom(SummaryJson(diff.before)["rss"],
                    SummaryJson(diff.after)["rss"]);
}

}  // namespace

void RenderDiffText(const Diff& diff, const TextOptions& options,
                    const Sink& sink) {
  TextPage page(options);
  WriteSide("old  ", diff.before, page);
  WriteSide("new  ", diff.after, page);
  page.Line();
  page.Wrapped(Printable(Headline(diff)), kBold);
  if (diff.same_process &&
      diff.after.uptime_millis < diff.before.uptime_millis) {
    page.Wrapped("Warning: the old snapshot was taken after the new one.",
                 kYellow);
  }
  WriteParts(diff, page);
  WriteFindings(diff, /*grew=*/true, page);
  WriteFindings(diff, /*grew=*/false, page);
  if (diff.total.variance > 0) {
    page.Line();
    page.Wrapped(
        "± is a 95% interval. Changes within sampling error are left out.",
        kFaint);
  }
  sink(page.text());
}

void RenderDiffJson(const Diff& diff, const Sink& sink) {
  Json stacks = Json::array();
  for (const StackChange& standout : diff.standouts) {
    Json& stack = stacks.emplace_back(JsonOf(standout.change));
    stack["holder"] = Printable(standout.holder);
    stack["stack_count"] = standout.stack_count;
    Json& frames = stack["frames"] = Json::array();
    for (const uint32_t frame : standout.frames) {
      frames.push_back(Printable(diff.frames[frame].name));
    }
  }
  const Json json = {
      {"view", NameOf(diff.view)},
      {"text", Printable(Headline(diff))},
      {"same_process", diff.same_process},
      {"old", SummaryJson(diff.before)},
      {"new", SummaryJson(diff.after)},
      {"total", JsonOf(diff.total)},
      {"counted_in_use", diff.counted ? JsonOf(*diff.counted) : Json()},
      {"rss", RssOf(diff)},
      {"stacks", stacks}};
  sink(json.dump(2) + "\n");
}

}  // namespace heldmem::reports
