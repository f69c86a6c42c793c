// Finds that the allocator keeps much of what the program has freed.

#include <string>

#include <algorithm>
#include "fmt/format.h"
#include "reports/analysis/allocator_state.h"
#include "reports/analysis/figures.h"
#include "reports/findings/finders.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// So few arenas keep nearly all, or else a limit on them would help.
constexpr size_t kFewArenas = 2;

std::string TrimStep(const Snapshot& snapshot, uint64_t reclaimable) {
  const bool is_running =
      !IsSum(snapshot.process) && ReasonOf(snapshot.process) != Reason::kExit;
  return is_running ? fmt::format(
                          "`heldmem trim {}` would return {}, and "
                          "HELDMEM_TRIM_EVERY=1m keeps doing so.",
                          snapshot.process.pid, FormatSize(reclaimable))
                    : fmt::format(
                          "A trim would return {}: HELDMEM_TRIM_EVERY=1m "
                          "does that each minute.",
                          FormatSize(reclaimable));
}

std::string GlibcSetting(const AllocatorInfo& allocator) {
  constexpr int64_t kFirstMmapThreshold = 128 << 10;
  if (ArenasKeepingMost(allocator) > kFewArenas) {
    return "Try MALLOC_ARENA_MAX=2.";
  }
  if (InForce(allocator, "mmap_threshold") > kFirstMmapThreshold) {
    return "Large blocks stay in the heap: try MALLOC_MMAP_THRESHOLD_=131072.";
  }
  return "";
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

std::string SettingToTry(const AllocatorInfo& allocator, const Ledger& ledger) {
  if (allocator.name == "glibc") return GlibcSetting(allocator);
  if (allocator.name == "mimalloc") return MimallocSetting(allocator, ledger);
  if (allocator.name == "jemalloc" && IsIdle(ledger)) {
    if (InForce(allocator, "dirty_decay_ms") == -1) {
      return "Decay is off: remove dirty_decay_ms:-1 from MALLOC_CONF.";
    }
    return InForce(allocator, "background_thread") == 1
               ? "Try a shorter decay: MALLOC_CONF=dirty_decay_ms:1000."
               : "Idle arenas never purge: try "
                 "MALLOC_CONF=background_thread:true.";
  }
  return "";
}

std::string Evidence(const Snapshot& snapshot, const Ledger& ledger) {
  const uint64_t peak = TotalOf(snapshot, View::kPeak).bytes;
  const uint64_t held = TotalOf(snapshot, View::kHeld).bytes;
  if (ledger.huge_page_mode == "always" &&
      ledger.huge_pages > ledger.malloc_free / 2) {
    return fmt::format(
        "{} is in transparent huge pages, which are resident "
        "as a whole.",
        FormatSize(ledger.huge_pages));
  }
  if (!IsSum(snapshot.process) && peak - held > ledger.malloc_free / 2) {
    return fmt::format("The program held about {} {} ago (`--view peak`).",
                       FormatSize(peak),
                       FormatDuration(snapshot.process.peak_age_millis));
  }
  return "";
}

}  // namespace

std::optional<Finding> FindRetention(const Facts& facts) {
  if (facts.ledger() == nullptr) return std::nullopt;
  const Ledger& ledger = *facts.ledger();
  if (ledger.malloc_free < std::max({facts.least_bytes(), ledger.total / 4,
                                     BytesOutsideMalloc(ledger, facts.jvm)})) {
    return std::nullopt;
  }
  const Snapshot& snapshot = facts.snapshot;
  const AllocatorInfo& allocator = snapshot.allocator;
  const size_t arenas = ArenasKeepingMost(allocator);
  Finding finding = {
      VerdictKind::kRetention,
      fmt::format("Retention, not a leak: {} keeps {} that the program has "
                  "freed{}, {} of resident memory.",
                  allocator.name, FormatSize(ledger.malloc_free),
                  arenas > 1 ? " in " + FormatCount(arenas, "arena") : "",
                  Percent(ledger.malloc_free, ledger.total)),
      Evidence(snapshot, ledger)};

  for (const std::string& step :
       {SettingToTry(allocator, ledger),
        IsIdle(ledger)
            ? TrimStep(snapshot, ledger.reclaimable.value_or(0))
            : "`--view pinned` shows whose blocks keep it from going back, "
              "and `heldmem compare` tries other allocators."}) {
    if (step.empty()) continue;
    finding.next_step.append(finding.next_step.empty() ? "" : " ").append(step);
  }
  return finding;
}

}  // namespace heldmem::reports
