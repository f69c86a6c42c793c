#include "reports/render/text_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "reports/analysis/findings.h"
#include "reports/analysis/sites.h"
#include "reports/render/figures.h"
#include "reports/render/sentences.h"
#include "reports/util/file.h"
#include "reports/util/text.h"

namespace heldmem::reports {
namespace {

// SGR parameters.
constexpr std::string_view kPlain;
constexpr std::string_view kBold = "1";
constexpr std::string_view kFaint = "2";
constexpr std::string_view kYellow = "33";

// With the default ten rows, these keep the report within 24 lines.
constexpr size_t kMaxBranchLines = 6;
// Callers are listed under a site only if it and they have such a share.
constexpr double kBranchShare = 0.1;

constexpr size_t kMinPathColumns = 20;
constexpr size_t kLongNameColumns = 32;

std::string Place(std::string_view file, uint32_t line) {
  return line == 0 ? Printable(file)
                   : fmt::format("{}:{}", Printable(file), line);
}

class TextWriter {
 public:
  TextWriter(const Report& report, const TextOptions& options, const Sink& sink)
      : report_(report),
        options_(options),
        sink_(sink),
        total_(report.profile.total),
        held_(report.view == View::kHeld),
        exact_(report.snapshot.sampling.interval == 0) {}

  void Write() {
    const size_t rows = std::max<size_t>(options_.top, 1);
    Sites sites =
        FindSites(report_.profile, report_.jvm_purposes,
                  options_.whole_stacks ? kSitesForFindings
                                        : std::max(rows, kSitesForFindings));
    const std::vector<Finding> findings = FindFindings(sites, total_);
    sites.KeepLargest(rows);
    WriteHeader();
    sink_("\n");
    WriteWrapped(Headline(report_, findings), kBold);
    WriteEach(Explanations(report_, findings), kPlain);
    for (const std::string& warning : report_.warnings) {
      WriteWrapped("Warning: " + Printable(warning), kYellow);
    }
    if (!sites.top.empty()) {
      sink_("\n");
      WriteWrapped(
          held_ ? "Held now" : "Allocated since the start, freed or not",
          kBold);
      options_.whole_stacks ? WriteStacks() : WriteSites(sites);
    }
    sink_("\n");
    WriteEach(Gaps(report_), kPlain);
    WriteEach(Footer(report_), kFaint);
  }

 private:
  std::string Styled(std::string_view text, std::string_view style) const {
    if (!options_.colour || style.empty() || text.empty()) {
      return std::string(text);
    }
    return fmt::format("\x1b[{}m{}\x1b[0m", style, text);
  }

  // Joins `parts`, and starts a new line where the next would not fit.
  template <typename Parts>
  void WriteJoined(const Parts& parts, std::string_view gap,
                   std::string_view style) {
    std::string line;
    for (const auto& part : parts) {
      if (!line.empty() &&
          Columns(line) + gap.size() + Columns(part) > options_.columns) {
        sink_(Styled(line, style) + "\n");
        line.clear();
      }
      line.append(line.empty() ? "" : gap)
          .append(Ellipsize(part, options_.columns));
    }
    sink_(Styled(line, style) + "\n");
  }

  void WriteWrapped(std::string_view text, std::string_view style) {
    WriteJoined(Split(text, " "), " ", style);
  }

  void WriteEach(const std::vector<std::string>& texts,
                 std::string_view style) {
    for (const std::string& text : texts) WriteWrapped(text, style);
  }

  void WriteHeader() {
    const Snapshot& snapshot = report_.snapshot;
    const AllocatorInfo& allocator = snapshot.allocator;
    // jemalloc appends its commit to its version.
    const std::string version =
        allocator.version.substr(0, allocator.version.find('-'));
    std::vector<std::string> parts = {
        fmt::format("{} (pid {})", Printable(snapshot.process.program),
                    snapshot.process.pid),
        Printable(allocator.name + (version.empty() ? "" : " " + version)),
        (snapshot.process.reason == "exit" ? "at exit, after " : "up ") +
            FormatDuration(snapshot.uptime_nanos / 1'000'000)};
    if (const auto resident = snapshot.process.resident_bytes) {
      parts.push_back(FormatSize(*resident) + " resident");
    }
    for (const std::string& setting : allocator.settings) {
      parts.push_back(Printable(setting));
    }
    WriteJoined(parts, "  ", kPlain);
  }

  // The columns at the left of a row.
  std::string Figures(const Tally& tally) const {
    const Estimate estimate = report_.EstimateOf(tally);
    return fmt::format(
        "  {}{} {:>4}  ",
        Styled(fmt::format("{:>7}", FormatSize(estimate.bytes)), kBold),
        exact_ ? " " : Styled(fmt::format(" {:<5}", Margin(estimate)), kFaint),
        Percent(tally.bytes, total_.bytes));
  }
  size_t FigureColumns() const { return exact_ ? 17 : 22; }
  size_t PathColumns() const {
    return std::max(options_.columns, FigureColumns() + kMinPathColumns) -
           FigureColumns();
  }

  // " < a < b", as far as fits in `room`. Only a long name is ever cut.
  std::string Callers(const CallPath& path, bool say_forks, size_t room) const {
    constexpr std::string_view kMore = " < …";
    std::vector<std::string> names;
    names.reserve(path.callers.size() + 1);
    for (const std::string& name : path.callers) {
      names.push_back(Printable(name));
    }
    const bool ends_in_forks = say_forks && path.forks > 0;
    if (ends_in_forks) {
      names.push_back(path.forks == 1 ? "…"
                                      : FormatCount(path.forks, "caller"));
    }
    std::string text;
    for (size_t i = 0; i < names.size(); ++i) {
      const bool last = i + 1 == names.size();
      const size_t needed = 3 + Columns(names[i]);
      if (needed + (last ? 0 : Columns(kMore)) > room) {
        const bool fits_alone = needed < room;
        if (room >= kMinPathColumns &&
            (fits_alone || Columns(names[i]) > kLongNameColumns)) {
          return text + Styled(" < ", kFaint) +
                 Ellipsize(names[i] + std::string(kMore), room - 3);
        }
        return room < Columns(kMore) ? text : text + Styled(kMore, kFaint);
      }
      room -= needed;
      text += Styled(" < ", kFaint);
      text += Styled(names[i], last && ends_in_forks ? kFaint : kPlain);
    }
    return text;
  }

  // What is dropped first when room runs out: callers, callees, place, marker.
  std::string SiteText(const Site& site, bool say_forks) const {
    size_t room = PathColumns();
    const auto take = [&room](const std::string& text) {
      if (Columns(text) > room) return std::string();
      room -= Columns(text);
      return text;
    };
    const std::string name = take(Ellipsize(Printable(site.name), room));
    const std::string marker =
        site.marker.empty() ? "" : take(" " + Printable(site.marker));
    const std::string place =
        site.file.empty()
            ? ""
            : take(" (" + Place(BaseName(site.file), site.line) + ")");
    const std::string callee =
        site.callee.empty() ? "" : take(Printable(site.callee) + " < ");
    const bool callee_dropped = callee.empty() && !site.callee.empty();
    const std::string native_callee =
        site.native_callee.empty() || callee_dropped
            ? ""
            : take(Printable(site.native_callee) + " < ");
    return Styled(native_callee + callee, kFaint) +
           Styled(name, site.jvm_purpose ? kPlain : kBold) +
           Styled(place, kFaint) + Callers(site.path, say_forks, room) +
           Styled(marker, kYellow);
  }

  void WriteSites(const Sites& sites) {
    size_t branch_lines = kMaxBranchLines;
    for (const Site& site : sites.top) {
      size_t branches =
          std::ranges::count_if(site.branches, [&](const auto& b) {
            return Ratio(b.bytes, site.tally.bytes) >= kBranchShare;
          });
      if (branches > branch_lines ||
          Ratio(site.tally.bytes, total_.bytes) < kBranchShare) {
        branches = 0;
      }
      branch_lines -= branches;
      sink_(Figures(site.tally) + SiteText(site, branches < site.path.forks) +
            "\n");
      for (size_t i = 0; i < branches; ++i) {
        const CallPath& branch = site.branches[i];
        const std::string lead = fmt::format(
            "{} {:>7}", i + 1 < branches ? "├" : "└", FormatSize(branch.bytes));
        sink_(std::string(FigureColumns(), ' ') + Styled(lead, kFaint) +
              Callers(branch, true, PathColumns() - Columns(lead)) + "\n");
      }
    }
    WriteOthers(sites.others, sites.other_count, "other site");
  }

  // Names are whole here, whatever the width.
  void WriteStacks() {
    const std::vector<MergedTrace> traces =
        MergeTraces(report_.profile, MergeBy::kNameAndLine);
    const size_t shown = std::min(traces.size(), options_.top);
    Tally others;
    for (size_t i = shown; i < traces.size(); ++i) others += traces[i].tally;
    for (size_t i = 0; i < shown; ++i) {
      sink_(fmt::format("{}{}{}{}\n", i > 0 ? "\n" : "",
                        Figures(traces[i].tally), exact_ ? "" : "about ",
                        FormatCount(traces[i].tally.objects, "block")));
      for (const uint32_t id : *traces[i].frames) {
        WriteFrame(report_.profile.frames[id]);
      }
    }
    if (shown < traces.size()) sink_("\n");
    WriteOthers(others, traces.size() - shown, "other stack");
  }

  void WriteFrame(const Frame& frame) {
    std::string detail;
    if (!frame.file.empty()) {
      detail = "  " + Place(frame.file, frame.line);
    } else if (frame.kind == FrameKind::kNative && !frame.module.empty()) {
      detail = "  " + Printable(BaseName(frame.module));
    }
    if (frame.inlined) detail += " (inlined)";
    sink_(
        fmt::format("      {}{}\n",
                    Styled(Printable(frame.name),
                           frame.kind == FrameKind::kMarker ? kYellow : kPlain),
                    Styled(detail, kFaint)));
  }

  void WriteOthers(const Tally& tally, size_t count, std::string_view noun) {
    if (count == 0) return;
    sink_(Figures(tally) +
          Styled(Ellipsize(FormatCount(count, noun), PathColumns()), kFaint) +
          "\n");
  }

  const Report& report_;
  const TextOptions& options_;
  const Sink& sink_;
  const Tally& total_;
  const bool held_;
  const bool exact_;
};

}  // namespace

void RenderText(const Report& report, const TextOptions& options,
                const Sink& sink) {
  TextWriter(report, options, sink).Write();
}

}  // namespace heldmem::reports
