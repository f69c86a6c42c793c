// Finds that the allocator keeps much of what the program has freed.

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "fmt/format.h"
#include "reports/analysis/allocator_state.h"
#include "reports/analysis/figures.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// So few arenas keep nearly all, or else a limit on them would help.
constexpr size_t kFewArenas = 2;

std::string TrimStep(const Snapshot& snapshot, uint64_t reclaimable) {
  const bool is_running =
      !IsSum(snapshot.process) && ReasonOf(snapshot.process) != Reason::kExit;
  if (InForce(snapshot.allocator, "trim_every_ms")) {
    return fmt::format("The next periodic trim will return {}.",
                       FormatSize(reclaimable));
  }
  return is_running ? fmt::format(
                          "`heldmem trim {}` would return {}, and "
                          "HELDMEM_TRIM_EVERY=1m keeps doing so.",
                          snapshot.process.pid, FormatSize(reclaimable))
                    : fmt::format(
                          "A trim would return {}: HELDMEM_TRIM_EVERY=1m "
                          "does that each minute.",
                          FormatSize(reclaimable));
}

// Whether the free memory is in whole pages that could go back.
bool IsIdle(const Ledger& ledger) {
  return ledger.reclaimable >= ledger.malloc_free / 2;
}

std::string MimallocSetting(const AllocatorInfo& allocator,
                            const Ledger& ledger) {
  const std::optional<int64_t> delay = InForce(allocator, "purge_delay_ms");
  const bool may_help = IsIdle(ledger) || !ledger.reclaimable || delay == -1;
  return may_help && delay != 0 ? "Try MIMALLOC_PURGE_DELAY=0." : "";
}

std::string SettingToTry(Cause cause, const AllocatorInfo& allocator,
                         const Ledger& ledger) {
  if (cause == Cause::kMmapThreshold) {
    return "Try MALLOC_MMAP_THRESHOLD_=131072.";
  }
  if (allocator.name == "glibc") {
    const int64_t most = InForce(allocator, "arena_max").value_or(0);
    return ArenasKeepingMost(allocator) > kFewArenas && (most == 0 || most > 2)
               ? "Try MALLOC_ARENA_MAX=2."
               : "";
  }
  if (allocator.name == "mimalloc") return MimallocSetting(allocator, ledger);
  if (allocator.name == "jemalloc" && IsIdle(ledger)) {
    if (InForce(allocator, "dirty_decay_ms") == -1) {
      return "Decay is off: remove dirty_decay_ms:-1 from MALLOC_CONF.";
    }
    if (InForce(allocator, "background_thread") != 1) {
      return "Idle arenas never purge: try MALLOC_CONF=background_thread:true.";
    }
    if (InForce(allocator, "dirty_decay_ms").value_or(INT64_MAX) > 1000) {
      return "Try a shorter decay: MALLOC_CONF=dirty_decay_ms:1000.";
    }
  }
  return "";
}

// The holder whose stacks have the most by `bytes_of`, if more than `least`.
template <typename BytesOf>
std::optional<Suspect> Foremost(const Holders& holders, uint64_t least,
                                BytesOf bytes_of) {
  const Holder* best = nullptr;
  for (const Holder& holder : holders.all) {
    Tally sum;
    for (const uint32_t trace : holder.traces) {
      sum += bytes_of(*holders.profile.traces[trace].stack);
    }
    // No name rests on one sample.
    if (sum.bytes > least &&
        Real(sum.bytes) * Real(sum.bytes) >= 2 * sum.variance) {
      least = sum.bytes;
      best = &holder;
    }
  }
  if (best == nullptr) return std::nullopt;
  return Describe(holders, *best);
}

// What the heap grew by for a stack's blocks, and they no longer hold.
uint64_t LeftBehind(const Stack& stack) {
  return stack.growth.bytes - std::min(stack.growth.bytes, stack.held.bytes);
}

// Who left behind blocks that glibc would have mapped one by one, had a larger
// free not raised its threshold; if those are most of what was left.
std::optional<Suspect> LargeBlocksLeftBy(const Facts& facts, uint64_t kept) {
  constexpr int64_t kFirstThreshold = 128 << 10;
  const AllocatorInfo& allocator = facts.snapshot.allocator;
  const int64_t threshold = InForce(allocator, "mmap_threshold").value_or(0);
  if (allocator.name != "glibc" || threshold <= kFirstThreshold) {
    return std::nullopt;
  }
  const auto in_large_blocks = [&](const Stack& stack) {
    const double size = Ratio(stack.allocated.bytes, stack.allocated.objects);
    const bool is_large = size >= kFirstThreshold && size <= Real(threshold);
    return Tally{.bytes = is_large ? LeftBehind(stack) : 0};
  };
  uint64_t large = 0, all = 0;
  for (const Stack& stack : facts.snapshot.stacks) {
    large += in_large_blocks(stack).bytes;
    if (Ratio(stack.allocated.bytes, stack.allocated.objects) <=
        Real(threshold)) {
      all += LeftBehind(stack);
    }
  }
  if (large < std::max(all, kept) / 2) return std::nullopt;
  return Foremost(facts.holders, 0, in_large_blocks);
}

Cause CauseOfKeeping(const AllocatorInfo& allocator, const Ledger& ledger) {
  // It unmaps a group of slots as soon as all are free.
  if (allocator.name == "musl") return Cause::kFragmentation;
  const bool is_idle = IsIdle(ledger) || !ledger.reclaimable;
  const bool in_arenas = allocator.name == "glibc"
                             ? ArenasKeepingMost(allocator) > kFewArenas
                             : is_idle;
  return in_arenas ? Cause::kArenas : Cause::kFragmentation;
}

std::string PeakEvidence(const Snapshot& snapshot, uint64_t kept) {
  const uint64_t peak = TotalOf(snapshot, View::kPeak).bytes;
  const uint64_t held = TotalOf(snapshot, View::kHeld).bytes;
  if (IsSum(snapshot.process) || peak - std::min(peak, held) <= kept / 2) {
    return "";
  }
  return fmt::format("The program held about {} {} ago (`--view peak`).",
                     FormatSize(peak),
                     FormatDuration(snapshot.process.peak_age_millis));
}

}  // namespace

std::optional<Finding> FindRetention(const Facts& facts) {
  if (facts.ledger() == nullptr) return std::nullopt;
  const Ledger& ledger = *facts.ledger();
  const uint64_t kept = ledger.malloc_free;
  const std::optional<Growth> rise = facts.UnexplainedRise();
  // A lesser share matters if it is what keeps growing.
  const bool grows =
      rise && Real(kept) >= 0.75 * rise->gained() && facts.jvm.total == 0;
  const uint64_t lazy = ledger.lazy_free - LazyFreeOutsideMalloc(ledger);
  if (kept < std::max(facts.least_bytes(), grows ? 0 : ledger.total / 4) ||
      lazy > kept / 2 ||
      ledger.huge_page_waste > std::max(kept / 2, ledger.total / 4)) {
    return std::nullopt;
  }
  const Snapshot& snapshot = facts.snapshot;
  const AllocatorInfo& allocator = snapshot.allocator;
  const size_t arenas = ArenasKeepingMost(allocator);
  Finding finding = {
      VerdictKind::kRetention, CauseOfKeeping(allocator, ledger),
      fmt::format("Retention, not a leak: {} keeps {} that the program has "
                  "freed{}, {} of resident memory.",
                  allocator.name, FormatSize(kept),
                  arenas > 1 ? " in " + FormatCount(arenas, "arena") : "",
                  Percent(kept, ledger.total))};
  finding.bytes = kept;
  if (ledger.malloc_split_is_estimate) finding.confidence = Confidence::kMedium;

  std::string blame;
  if (const std::optional<Suspect> large = LargeBlocksLeftBy(facts, kept)) {
    finding.cause = Cause::kMmapThreshold;
    NameAfter(*large, finding);
    blame = fmt::format(
        "Large blocks from {} stay in the heap, since the mmap threshold is "
        "above their size.",
        SubjectOf(*large));
  } else if (const std::optional<Suspect> pinner = Foremost(
                 facts.holders, kept / 4, std::mem_fn(&Stack::pinned))) {
    NameAfter(*pinner, finding);
    blame = fmt::format("Live blocks from {} pin it.", SubjectOf(*pinner));
  }
  finding.evidence =
      Sentences({blame, grows ? fmt::format("It is growing by {}.",
                                            FormatRate(rise->bytes_per_milli))
                              : PeakEvidence(snapshot, kept)});
  finding.next_step = Sentences(
      {SettingToTry(finding.cause, allocator, ledger),
       IsIdle(ledger) ? TrimStep(snapshot, ledger.reclaimable.value_or(0))
       : allocator.name == "musl"
           ? "`--view pinned` shows whose blocks keep it from going back."
           : "`--view pinned` shows whose blocks keep it from going back, "
             "and `heldmem compare` tries other allocators."});
  return finding;
}

}  // namespace heldmem::reports
