#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <tuple>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/render/sentences.h"
#include "reports/render/text_sections.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

using Members = std::vector<const Member*>;

void WriteMemberRow(std::string_view pid, std::string_view pss,
                    std::string_view unshared, std::string_view growth,
                    std::string_view word, std::string_view name,
                    std::string_view style, TextPage& page) {
  const std::string figures = fmt::format("  {:>7} {:>8} {:>8} {:>11}  {:<14} ",
                                          pid, pss, unshared, growth, word);
  page.Row(page.Styled(figures, style), Columns(figures), name, style);
}

void WriteMember(const Member& member, std::string_view branch,
                 TextPage& page) {
  const auto size = [&](uint64_t bytes) {
    return member.IsRunning()
               ? (member.pss_is_estimate ? "~" : "") + FormatSize(bytes)
               : "-";
  };
  const bool leaks =
      member.verdict && member.verdict->kind == VerdictKind::kLeak;
  WriteMemberRow(
      std::to_string(member.pid), size(member.pss), size(member.unshared),
      member.bytes_per_milli > 0 ? "+" + FormatRate(member.bytes_per_milli)
                                 : "",
      WordFor(member),
      std::string(branch) + Printable(member.program) +
          (leaks && !member.verdict->name.empty()
               ? ": " + Printable(member.verdict->name)
               : ""),
      leaks ? kRed : kPlain, page);
}

// `members` are oldest first.
void WriteTree(const Members& members, TextPage& page) {
  WriteMemberRow("PID", "PSS", "PRIVATE", "GROWTH", "VERDICT", "PROGRAM",
                 kFaint, page);
  constexpr size_t kMostIndents = 8;
  // A parent is older than its children, so this has no cycle.
  std::map<uint32_t, const Member*> by_pid;
  std::map<const Member*, Members> children;
  for (const Member* member : members) {
    const auto parent = by_pid.find(member->parent_pid);
    children[parent == by_pid.end() ? nullptr : parent->second].push_back(
        member);
    by_pid[member->pid] = member;
  }
  std::vector<std::pair<const Member*, size_t>> next = {{nullptr, 0}};
  while (!next.empty()) {
    const auto [member, depth] = next.back();
    next.pop_back();
    if (member != nullptr) {
      WriteMember(
          *member,
          depth < 2
              ? ""
              : std::string(2 * std::min(depth - 2, kMostIndents), ' ') + "└ ",
          page);
    }
    for (const Member* child : children[member] | std::views::reverse) {
      next.emplace_back(child, depth + 1);
    }
  }
}

// Leaks, then those that gave no answer, the oldest, and the largest.
Members MostNotable(const Service& service, size_t count) {
  Members members;
  for (const Member& member : service.members) members.push_back(&member);
  std::ranges::stable_sort(
      members, std::greater<>(), [&](const Member* member) {
        const bool is_missing = member->IsRunning() && !member->verdict &&
                                member->state != Member::State::kUnprofiled;
        return std::tuple(
            member == service.members.data(), member->bytes_per_milli,
            is_missing && member->state != Member::State::kSpared, member->pss);
      });
  members.resize(std::min(members.size(), count));
  std::ranges::sort(members);
  return members;
}

void WriteRest(const Service& service, const Members& shown, TextPage& page) {
  std::map<std::string, size_t> counts;
  uint64_t pss = 0;
  for (const Member& member : service.members) {
    if (std::ranges::binary_search(shown, &member)) continue;
    ++counts[WordFor(member)];
    pss += member.pss;
  }
  if (counts.empty()) return;
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [word, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, word));
  }
  WriteMemberRow("", FormatSize(pss), "", "", "", "and " + Join(parts, ", "),
                 kFaint, page);
}

}  // namespace

void WriteService(const Report& report, TextPage& page) {
  if (report.service == nullptr) return;
  constexpr size_t kUsualRows = 8;
  const Service& service = *report.service;
  page.Section("Processes");
  const Members shown =
      MostNotable(service, std::max(page.options().top, kUsualRows));
  WriteTree(shown, page);
  WriteRest(service, shown, page);
  if (std::ranges::count(service.members, Member::State::kSpared,
                         &Member::state) > 0) {
    page.Wrapped("Some were not asked, since the container is near its limit.");
  }
  if (service.charged.empty()) return;

  const uint64_t usage = report.snapshot.cgroup.value_or(Cgroup()).usage;
  page.Section("The cgroup is charged " + FormatSize(usage));
  for (const LedgerRow& row : service.charged) {
    if (row.bytes == 0) continue;
    WriteBarRow(row.label, 18,
                (row.estimated ? "~" : "") + FormatSize(row.bytes),
                Bar(row.bytes, usage, kBarColumns), row.note, page);
  }
}

void RenderProcessesText(const Service& service, const TextOptions& options,
                         const Sink& sink) {
  TextPage page(options);
  Members profiled;
  for (const Member& member : service.members) {
    if (member.state != Member::State::kUnprofiled) profiled.push_back(&member);
  }
  if (profiled.empty()) {
    page.Wrapped("No process that you may ask is profiled.");
  } else {
    WriteTree(profiled, page);
  }
  const Members others = LargeAndUnprofiled(service);
  if (!others.empty()) page.Section("Large, and not profiled");
  for (const Member* member : others) WriteMember(*member, "", page);
  page.Line();
  if (!others.empty() || profiled.empty()) {
    page.Wrapped(
        "To include a program, start it with `heldmem run`, or with the "
        "LD_PRELOAD that `heldmem env` prints.",
        kFaint);
  }
  if (!profiled.empty()) {
    page.Wrapped(
        "`heldmem report PID` says more of one, and `--tree PID` of it and its "
        "descendants.",
        kFaint);
  }
  sink(page.text());
}

}  // namespace heldmem::reports
