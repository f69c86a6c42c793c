// Finds that pools have far more memory than the blocks that they report.

#include <algorithm>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"

namespace heldmem::reports {

std::optional<Finding> FindPoolMemory(const Facts& facts) {
  const Holders& makers = facts.pool_memory.holders();
  if (makers.all.empty() || facts.ledger() == nullptr) return std::nullopt;
  const Ledger& ledger = *facts.ledger();
  Tally blocks, peak;
  for (const Stack& stack : facts.snapshot.stacks) {
    if (stack.block_kind != BlockKind::kPoolBlock) continue;
    blocks += stack.held;
    peak += stack.peak;
  }
  // A chunk need not have been touched.
  uint64_t chunks = 0;
  for (const Trace& trace : makers.profile.traces) {
    if (facts.pool_memory.HoldingOf(trace.stack).kind ==
        ResourceKind::kPoolChunk) {
      chunks += trace.tally.bytes;
    }
  }
  const uint64_t memory = makers.profile.total.bytes - chunks +
                          std::min(chunks, ledger.malloc_in_use);
  if (blocks.bytes > memory / 2) return std::nullopt;
  const std::string evidence = fmt::format("The pools' own blocks are only {}.",
                                           FormatSize(blocks.bytes));

  if (const std::optional<Pile> pile =
          FindPile(facts, {.selection = {{ResourceKind::kPoolChunk,
                                          ResourceKind::kPoolMapping}},
                           .least_gain = facts.least_leak(),
                           .total = facts.memory});
      pile &&
      facts.GainOfBlocks(BlockKind::kPoolBlock, pile->growth.observed_millis) <
          pile->growth.gained() / 4) {
    Finding finding = Leak(facts, Cause::kPool, *pile, /*by_count=*/false,
                           fmt::format("{} holds {} for a pool", MakerOf(*pile),
                                       FormatSize(pile->bytes)));
    finding.evidence = evidence;
    finding.next_step =
        "See that a pool reuses what is given back, and frees its memory when "
        "it is released.";
    return finding;
  }
  // Memory that blocks never filled, and that still comes, may yet be a leak.
  if (peak.bytes < memory / 2 &&
      NetGainWithin(makers, UptimeMillis(facts.snapshot) / 4) > memory / 8) {
    return std::nullopt;
  }
  const uint64_t kept = memory - blocks.bytes;
  if (kept < std::max(facts.least_bytes(), ledger.total / 4)) {
    return std::nullopt;
  }
  Finding finding = {
      VerdictKind::kRetention,
      Cause::kPool,
      fmt::format("Retention, not a leak: pools keep about {} that is in no "
                  "block, {} of resident memory.",
                  FormatSize(kept), Percent(kept, ledger.total)),
      evidence,
      "pyarrow.default_memory_pool().release_unused() gives it back.",
      kept};
  NameAfter(Describe(makers, makers.all.front()), finding);
  finding.confidence = Confidence::kMedium;
  if (!ContainsAny(Join(finding.frames, " "), {"arrow"})) {
    finding.next_step = fmt::format(
        "It came from {}. Have the pool give back what is idle.", finding.name);
  }
  return finding;
}

}  // namespace heldmem::reports
