#include <algorithm>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/render/text_sections.h"
#include "util/file.h"
#include "util/lists.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// Callers are listed under a site only if it and they have such a share.
constexpr double kBranchShare = 0.1;

constexpr size_t kMinPathColumns = 20;
constexpr size_t kLongNameColumns = 32;

std::string FileAndLine(std::string_view file, uint32_t line) {
  return line == 0 ? Printable(file)
                   : fmt::format("{}:{}", Printable(file), line);
}

class RowWriter {
 public:
  RowWriter(const Report& report, TextPage& page)
      : report_(report),
        page_(page),
        total_(report.profile.total),
        exact_(report.snapshot.sampling.interval == 0 ||
               report.view == View::kMapped) {}

  void WriteSites(const Sites& sites, size_t branch_lines) {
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
      page_.Line(Figures(site.tally) +
                 SiteText(site, branches < site.path.forks));
      for (size_t i = 0; i < branches; ++i) {
        const CallPath& branch = site.branches[i];
        const std::string lead = fmt::format(
            "{} {:>7}", i + 1 < branches ? "├" : "└", FormatSize(branch.bytes));
        page_.Line(std::string(FigureColumns(), ' ') +
                   page_.Styled(lead, kFaint) +
                   Callers(branch, true, PathColumns() - Columns(lead)));
      }
    }
    WriteOthers(sites.others, sites.other_count, "other site");
  }

  // Names are whole here, whatever the width.
  void WriteStacks(size_t count) {
    const std::vector<MergedTrace> traces =
        MergeTraces(report_.profile, MergeBy::kNameAndLine);
    const size_t shown = std::min(traces.size(), count);
    Tally others;
    for (size_t i = shown; i < traces.size(); ++i) others += traces[i].tally;
    for (size_t i = 0; i < shown; ++i) {
      if (i > 0) page_.Line();
      page_.Line(Figures(traces[i].tally) + Count(traces[i].tally));
      for (const uint32_t id : *traces[i].frames) {
        WriteFrame(report_.profile.frames[id]);
      }
    }
    if (shown < traces.size()) page_.Line();
    WriteOthers(others, traces.size() - shown, "other stack");
  }

 private:
  // The columns at the left of a row.
  std::string Figures(const Tally& tally) const {
    const Estimate estimate = report_.EstimateOf(tally);
    return fmt::format(
        "  {}{} {:>4}  ",
        page_.Styled(fmt::format("{:>7}", FormatSize(estimate.bytes)), kBold),
        exact_ ? " "
               : page_.Styled(fmt::format(" {:<5}", Margin(estimate)), kFaint),
        Percent(tally.bytes, total_.bytes));
  }
  size_t FigureColumns() const { return exact_ ? 17 : 22; }
  size_t PathColumns() const {
    return std::max(page_.options().columns,
                    FigureColumns() + kMinPathColumns) -
           FigureColumns();
  }

  // " < a < b", as far as fits in `room`. Only a long name is ever cut.
  std::string Callers(const CallPath& path, bool say_forks, size_t room) const {
    constexpr std::string_view kMore = " < …";
    std::vector<std::string> names = Map(path.callers, Printable);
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
          return text + page_.Styled(" < ", kFaint) +
                 Ellipsize(names[i] + std::string(kMore), room - 3);
        }
        return room < Columns(kMore) ? text
                                     : text + page_.Styled(kMore, kFaint);
      }
      room -= needed;
      text += page_.Styled(" < ", kFaint);
      text += page_.Styled(names[i], last && ends_in_forks ? kFaint : kPlain);
    }
    return text;
  }

  // What is dropped first when room runs out: callers, callees, file, marker.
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
    const std::string where =
        site.file.empty()
            ? ""
            : take(" (" + FileAndLine(BaseName(site.file), site.line) + ")");
    const std::string callee =
        site.callee.empty() ? "" : take(Printable(site.callee) + " < ");
    const bool callee_dropped = callee.empty() && !site.callee.empty();
    const std::string native_callee =
        site.native_callee.empty() || callee_dropped
            ? ""
            : take(Printable(site.native_callee) + " < ");
    return page_.Styled(native_callee + callee, kFaint) +
           page_.Styled(name, site.jvm_purpose ? kPlain : kBold) +
           page_.Styled(where, kFaint) + Callers(site.path, say_forks, room) +
           page_.Styled(marker, kYellow);
  }

  std::string Count(const Tally& tally) const {
    if (report_.view == View::kMapped) {
      return FormatCount(tally.objects, "mapping") + " of " +
             FormatSize(tally.mapped_size);
    }
    if (TraitsOf(report_.view).accuracy == Accuracy::kEstimated) return "";
    return (exact_ ? "" : "about ") + FormatCount(tally.objects, "block");
  }

  void WriteFrame(const Frame& frame) {
    std::string detail;
    if (!frame.file.empty()) {
      detail = "  " + FileAndLine(frame.file, frame.line);
    } else if (frame.kind == FrameKind::kNative && !frame.module.empty()) {
      detail = "  " + Printable(BaseName(frame.module));
    }
    if (frame.inlined) detail += " (inlined)";
    page_.Line(fmt::format(
        "      {}{}",
        page_.Styled(Printable(frame.name),
                     frame.kind == FrameKind::kMarker ? kYellow : kPlain),
        page_.Styled(detail, kFaint)));
  }

  void WriteOthers(const Tally& tally, size_t count, std::string_view noun) {
    if (count == 0) return;
    page_.Line(Figures(tally) +
               page_.Styled(Ellipsize(FormatCount(count, noun), PathColumns()),
                            kFaint));
  }

  const Report& report_;
  TextPage& page_;
  const Tally& total_;
  const bool exact_;
};

}  // namespace

void WriteSites(const Report& report, const Sites& sites, size_t branch_lines,
                TextPage& page) {
  RowWriter(report, page).WriteSites(sites, branch_lines);
}

void WriteStacks(const Report& report, size_t count, TextPage& page) {
  RowWriter(report, page).WriteStacks(count);
}

}  // namespace heldmem::reports
