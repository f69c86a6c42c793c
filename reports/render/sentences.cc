#include "reports/render/sentences.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "reports/analysis/exact_total.h"
#include "reports/analysis/figures.h"
#include "reports/render/scan_sentences.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

constexpr size_t kMaxHints = 2;

struct ViewWords {
  std::string_view verb;
  std::string_view whole;    // Follows "the 12 MiB".
  std::string_view nothing;  // Follows "Nothing".
  std::string_view title;
};

const ViewWords& WordsOf(const Report& report) {
  // In the order of View.
  static constexpr std::array<ViewWords, kViews.size()> kWords = {{
      {"holds", "in use from malloc", "is held", "Held now"},
      {"allocated", "taken from malloc", "was allocated",
       "Allocated since the start, freed or not"},
      {"held", "in use at the peak", "was held", "Held at the peak"},
      {"grew the heap by", "that malloc took from the kernel", "grew the heap",
       "Made the allocator take memory from the kernel, since the start"},
      {"pins", "of free memory that live blocks keep from going back",
       "is pinned", "Free memory kept from going back by these sites' blocks"},
      {"has mapped", "resident in direct mappings", "is mapped directly",
       "Resident in mappings made with mmap, mremap or brk"},
      {"has lost", "that nothing points to", "was found lost", "Lost"},
  }};
  return kWords[static_cast<size_t>(report.view)];
}

std::string_view Verb(const Report& report) { return WordsOf(report).verb; }

}  // namespace

std::string Describe(const ProcessInfo& process) {
  return fmt::format("{} (pid {})", Printable(process.program), process.pid);
}

std::string TitleOf(const Report& report) {
  std::string title(WordsOf(report).title);
  if (report.view == View::kPeak && !IsSum(report.snapshot.process)) {
    title += ", " + FormatDuration(report.snapshot.process.peak_age_millis) +
             " before this snapshot";
  }
  return title;
}

std::string Headline(const Report& report,
                     const std::vector<MainHolder>& holders) {
  const Estimate total = report.EstimateOf(report.profile.total);
  if (holders.empty()) {
    const std::string_view nothing = WordsOf(report).nothing;
    return total.high == 0
               ? fmt::format("Nothing {}.", nothing)
               : fmt::format("Too little {} to show in the samples: under {}.",
                             nothing, FormatSize(total.high));
  }
  const MainHolder& first = holders.front();
  const std::string who =
      fmt::format("{} {}", Printable(SubjectOf(first)), Verb(report));
  std::string_view words = WordsOf(report).whole;
  constexpr std::string_view kFromMalloc = " from malloc";
  if (report.snapshot.sampling.goes_beyond_malloc &&
      words.ends_with(kFromMalloc)) {
    words.remove_suffix(kFromMalloc.size());
  }
  const std::string whole =
      fmt::format("the {} {}", SizeWithMargin(total), words);
  if (first.tally.bytes == total.bytes) {
    return fmt::format("{} all of {}.", who, whole);
  }
  return fmt::format("{} {}, {} of {}.", who,
                     SizeWithMargin(report.EstimateOf(first.tally)),
                     Percent(first.tally.bytes, total.bytes), whole);
}

std::vector<std::string> Explanations(const Report& report,
                                      const std::vector<MainHolder>& holders) {
  const auto programs_own = std::ranges::find_if(
      holders, [](const MainHolder& holder) { return !holder.jvm_purpose; });
  std::vector<std::string> lines;
  std::vector<std::string_view> hinted;
  for (auto holder = holders.begin(); holder != holders.end(); ++holder) {
    const bool hint = report.view == View::kHeld &&
                      !holder->hint.kind.empty() && hinted.size() < kMaxHints &&
                      std::ranges::count(hinted, holder->hint.kind) == 0;
    std::string line;
    if (holder != holders.begin() && (hint || holder == programs_own)) {
      line = fmt::format(
          "{}{} {} {}.{}",
          holder == programs_own ? "Outside the JVM itself, " : "",
          Printable(SubjectOf(*holder)), Verb(report),
          SizeWithMargin(report.EstimateOf(holder->tally)), hint ? " " : "");
    }
    if (hint) {
      hinted.push_back(holder->hint.kind);
      line += Printable(holder->hint.text);
    }
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

std::vector<std::string> Gaps(const Report& report) {
  const uint64_t total = report.profile.total.bytes;
  const auto& [unknown, advice] = report.unknown_callers;
  std::vector<std::string> lines;
  if (const auto figures = Reconcile(report.snapshot);
      figures && report.view == View::kHeld && total > 0) {
    if (std::string line = Explain(*figures); !line.empty()) {
      lines.push_back(std::move(line));
    }
  }
  if (unknown.bytes > 0 ||
      (total > 0 && report.snapshot.process.jvm != Jvm::kNoJvm)) {
    lines.push_back(fmt::format(
        "No known caller: {} of {} bytes{}.", Percent(unknown.bytes, total),
        NameOf(report.view),
        unknown.bytes > 0 ? " (" + FormatSize(unknown.bytes) + ")" : ""));
  }
  if (report.snapshot.process.is_attached) {
    lines.push_back(fmt::format(
        "heldmem was attached to the running process, so {} only what came in "
        "the last {}.",
        report.view == View::kLost ? "the scan judges" : "stacks cover",
        FormatDuration(UptimeMillis(report.snapshot))));
  }
  if (!advice.empty()) lines.emplace_back(advice);
  if (report.view == View::kLost && report.snapshot.scan) {
    lines.push_back(ScanFootnote(*report.snapshot.scan));
  }
  if (report.service != nullptr && report.view != View::kHeld) {
    lines.emplace_back(
        "What a parent mapped, or freed, before it forked counts for each "
        "worker.");
  }
  const uint64_t folded = report.snapshot.sampling.folded_stacks;
  if ((report.view == View::kAllocated || report.view == View::kGrowth) &&
      folded > 0) {
    lines.push_back(fmt::format(
        "To bound heldmem's memory, {} that held nothing lost {} outer "
        "callers. The total is not affected.",
        FormatCount(folded, "stack"), folded == 1 ? "its" : "their"));
  }
  return lines;
}

std::vector<std::string> Footer(const Report& report) {
  const uint64_t interval = report.snapshot.sampling.interval;
  if (report.view == View::kMapped) {
    return {report.IsExact() ? "Every call was recorded: the figures are exact."
                             : "Which pages are resident is an estimate."};
  }
  if (TraitsOf(report.view).accuracy == Accuracy::kEstimated) {
    return {
        "These are estimates: ± allows for sampling, but not for the method."};
  }
  if (interval == 0 && !report.IsExact()) {
    return {
        "Every block since then was recorded. The older memory is an "
        "estimate."};
  }
  if (interval == 0) {
    return {report.warnings.empty()
                ? "Every block was recorded: the figures are exact."
                : "Not sampled: the figures are exact but for the warning."};
  }
  std::vector<std::string> lines = {
      fmt::format("One sample per {} allocated; ± is a 95% interval.",
                  FormatSize(interval))};
  const Estimate total = EstimateBytes(report.profile.total, interval);
  if (total.high - total.low > total.bytes &&
      (report.view != View::kLost || total.bytes > 0)) {
    lines.emplace_back(
        "Few samples: a smaller HELDMEM_SAMPLE (run --sample) shows more.");
  }
  return lines;
}

std::string DescendantsHint(const Analysis& analysis) {
  const auto& [root_pid, count, pss] = analysis.history.descendants;
  if (count == 0) return "";
  return fmt::format(
      "This leaves out {}, which {} {}: `heldmem report --tree {}` has all.",
      FormatCount(count, "profiled descendant"), count == 1 ? "holds" : "hold",
      FormatSize(pss), root_pid);
}

std::string WordFor(const Member& member) {
  std::string word(member.verdict ? NameOf(member.verdict->kind) : "");
  if (member.state != Member::State::kAnswered) {
    word = std::string(NameOf(member.state)) + (word == "leak" ? ", leak" : "");
  }
  return Replaced(word, '_', " ");
}

std::string SourceLine(std::string_view file, uint32_t line) {
  const std::string name = Printable(BaseName(file));
  return name.empty() || line == 0 ? name : fmt::format("{}:{}", name, line);
}

std::vector<std::string> OtherFindings(const Report& report) {
  std::vector<std::string> lines;
  for (size_t i = 1; i < report.findings.size(); ++i) {
    lines.push_back("Also. " + Printable(report.findings[i].text));
  }
  return lines;
}

}  // namespace heldmem::reports
