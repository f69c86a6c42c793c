// Finds that the exact total keeps growing and no call explains it, and says in
// which part of memory that can be.

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

struct Part {
  std::string_view name;
  uint64_t bytes;
  const Holders* holders;  // Null if there are none to blame.
  std::string_view step;
};

}  // namespace

std::optional<Finding> FindUnattributed(const Facts& facts) {
  const std::optional<Growth> rise = facts.UnexplainedRise();
  if (!rise || !facts.snapshot.ledger) return std::nullopt;
  const Ledger& ledger = *facts.snapshot.ledger;
  const auto can_hold = [&](uint64_t bytes) {
    return Real(bytes) >= 0.75 * rise->gained();
  };
  const Holders& mappers = facts.mappings_and_stacks.holders();
  const Part all_parts[] = {
      {"mappings that have no stack", ledger.mappings_without_stack, nullptr,
       "That is static data, or comes from raw system calls. Compare `pmap -x "
       "PID` over time."},
      {"mappings that are being touched",
       facts.unwatched.mappings -
           std::min(facts.unwatched.mappings, ledger.mappings_without_stack),
       &mappers,
       "It stops when they are full: `--view mapped` shows their sizes. If "
       "they are an allocator's own, look for the leak in its users."},
      {"malloc's memory, in blocks that are being touched or were not seen",
       facts.unwatched.blocks, &facts.holders,
       "It stops when the blocks are full. `--view held` shows their sizes."},
      {"thread stacks", ledger.stacks, nullptr,
       "A stack keeps every page that its deepest call touched."}};
  std::vector<Part> parts;
  for (const Part& part : all_parts) {
    if (can_hold(part.bytes)) parts.push_back(part);
  }
  const double shared_gain = GainWithin(
      SeriesOf(facts.snapshot, &TimelinePoint::shared), rise->observed_millis);
  // The rise counts a page of ZGC's heap once for each of its three views.
  const auto views = static_cast<uint64_t>(
      std::clamp(shared_gain, 0.0, Real(ledger.mapped_again)));
  const bool fits_jvm =
      facts.jvm.total > 0 && can_hold(facts.jvm.total + views);
  // A JVM leaves much of its blocks and stacks untouched.
  if (fits_jvm) {
    std::erase_if(parts,
                  [&](const Part& part) { return part.holders != &mappers; });
  }
  // These have findings of their own, and a lesser part may be chance.
  const bool is_elsewhere =
      can_hold(ledger.malloc_free) || fits_jvm ||
      rise->gained() < facts.rise.value_or(Growth()).gained() * 2 / 3;
  const bool is_gos = can_hold(ledger.go_heap) &&
                      OtherMappings(ledger, facts.jvm) < ledger.go_heap / 2;
  if (can_hold(ledger.lazy_free) || is_gos || (parts.empty() && is_elsewhere)) {
    return std::nullopt;
  }

  const bool is_shared = shared_gain > rise->gained() / 2;
  Finding finding =
      Leak(facts, Cause::kUnattributed, *rise,
           fmt::format("with no call that explains it, {} memory has gained {}",
                       is_shared ? "shared" : "anonymous",
                       FormatRate(rise->bytes_per_milli)));
  finding.bytes = static_cast<uint64_t>(rise->gained());
  finding.next_step = "Compare `pmap -x PID` over time.";
  if (parts.empty()) return finding;
  std::ranges::stable_sort(parts, std::greater<>(), &Part::bytes);
  const Part& part = parts.front();
  finding.evidence = fmt::format(
      "It is {}in {}", parts.size() > 1 ? "probably " : "", part.name);
  finding.next_step = part.step;
  // Only one that could have held it all, and had no rival.
  if (part.holders != nullptr && parts.size() == 1) {
    const std::vector<Holder>& all = part.holders->all;
    if (!all.empty() && can_hold(all[0].held.bytes) &&
        (all.size() == 1 || !can_hold(all[1].held.bytes))) {
      NameAfter(Describe(*part.holders, all[0]), finding);
      finding.evidence += ": those of " + finding.name;
    }
  }
  finding.evidence += ".";
  return finding;
}

}  // namespace heldmem::reports
