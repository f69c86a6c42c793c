#include "reports/analysis/jvm_budget.h"

#include <algorithm>

#include "fmt/format.h"
#include "reports/analysis/ledger_rows.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// A collector's tables take up to one part in this many of the heap.
constexpr uint64_t kHeapPerGcByte = 25;
constexpr uint64_t kHeapStep = 8 * kMiB;

uint64_t Less(uint64_t a, uint64_t b) { return a - std::min(a, b); }

// For compilations, and for classes and code that have yet to come.
uint64_t HeadroomOf(const JvmBudget& budget, uint64_t limit) {
  return 24 * kMiB + budget.beside_heap / 4 + limit / 20;
}

// Whether MaxDirectMemorySize bounds it. Netty keeps its own count against
// that.
bool MakesDirectBuffers(const Frame& frame) {
  return frame.name == "java.nio.DirectByteBuffer.<init>" ||
         frame.name.ends_with(".allocateDirectNoCleaner");
}

struct MallocShares {
  uint64_t direct_buffers = 0;
  uint64_t gc = 0;
};

// The samples count blocks whole, touched or not.
MallocShares SharesOf(const Holders& holders, uint64_t resident) {
  const Profile& profile = holders.profile;
  MallocShares shares;
  for (const Holder& holder : holders.all) {
    if (holder.jvm_purpose == JvmPurpose::kGc) shares.gc += holder.held.bytes;
    if (holder.jvm_purpose) continue;
    for (const uint32_t id : holder.traces) {
      const Trace& trace = profile.traces[id];
      if (!trace.tally.empty() &&
          std::ranges::any_of(trace.frames, [&](uint32_t frame) {
            return MakesDirectBuffers(profile.frames[frame]);
          })) {
        shares.direct_buffers += trace.tally.bytes;
      }
    }
  }
  shares.direct_buffers = std::min(shares.direct_buffers, resident);
  const double touched =
      Ratio(resident - shares.direct_buffers,
            Less(profile.total.bytes, shares.direct_buffers));
  shares.gc = static_cast<uint64_t>(Real(shares.gc) * std::min(touched, 1.0));
  return shares;
}

std::vector<BudgetRow> RowsOfProcess(const JvmBudget& budget,
                                     const Ledger& ledger, const JvmMemory& jvm,
                                     const MallocShares& shares, bool sampled) {
  const JvmFlags& flags = budget.flags;
  const bool is_split = jvm.IsSplit();
  std::vector<BudgetRow> rows = {
      {"java_heap", "Java heap", budget.heap, false, flags.max_heap, "-Xmx"},
      {"metaspace", is_split ? "metaspace" : "metaspace and GC tables",
       jvm[JvmArea::kMetaspace] + jvm[JvmArea::kUnsplit], false,
       flags.max_metaspace, "-XX:MaxMetaspaceSize"},
      {"code_cache", "code cache", jvm[JvmArea::kCodeCache], false,
       flags.max_code_cache, "-XX:ReservedCodeCacheSize"},
      {"direct_buffers", "direct buffers", shares.direct_buffers, sampled,
       flags.max_direct.value_or(flags.max_heap),
       flags.max_direct ? "-XX:MaxDirectMemorySize"
                        : "-Xmx, for want of -XX:MaxDirectMemorySize"},
      {"stacks", "thread stacks", ledger.stacks, false,
       std::max(ledger.stacks,
                ledger.stack_count * std::min(flags.thread_stack, 1024 * kMiB)),
       "-Xss, for " + FormatCount(ledger.stack_count, "thread")},
      {"gc", is_split ? "GC" : "GC, from malloc", jvm[JvmArea::kGc] + shares.gc,
       true},
      {"malloc_in_use", "other malloc",
       Less(ledger.malloc_in_use, shares.direct_buffers + shares.gc), true},
      {"malloc_free", "malloc, free but kept", ledger.malloc_free,
       ledger.malloc_split_is_estimate}};
  for (BudgetRow& row : rows) row.estimated |= ledger.residency_is_estimate;
  return rows;
}

}  // namespace

uint64_t JvmBudget::NeedWith(uint64_t max_heap) const {
  return max_heap + Less(max_heap, heap) / kHeapPerGcByte + beside_heap +
         others;
}

std::optional<uint64_t> JvmBudget::HeapThatFits() const {
  if (!limit) return std::nullopt;
  const uint64_t room =
      Less(*limit, beside_heap + others + HeadroomOf(*this, *limit));
  const uint64_t most = room - Less(room, heap) / kHeapPerGcByte;
  if (most < 2 * kHeapStep) return std::nullopt;
  return most / kHeapStep * kHeapStep;
}

uint64_t JvmBudget::LimitThatFits() const {
  const uint64_t least = (Need() + HeadroomOf(*this, 0)) / 19 * 20;
  return (least / kHeapStep + 1) * kHeapStep;
}

std::optional<JvmBudget> BudgetOf(const Snapshot& snapshot,
                                  const Holders& holders,
                                  const JvmMemory& jvm) {
  if (!snapshot.jvm_flags || !snapshot.ledger || jvm[JvmArea::kUnnamed] > 0) {
    return std::nullopt;
  }
  const Ledger& ledger = *snapshot.ledger;
  const MallocShares shares = SharesOf(holders, ledger.malloc_in_use);
  JvmBudget budget = {
      .flags = *snapshot.jvm_flags,
      .limit = {},
      .rows = {},
      .heap = std::max(jvm[JvmArea::kJavaHeap], HeapInTmpfs(snapshot)),
      .direct_buffers = shares.direct_buffers,
      .beside_heap = Less(UndroppableBytes(snapshot), jvm[JvmArea::kJavaHeap])};
  budget.rows = RowsOfProcess(budget, ledger, jvm, shares,
                              snapshot.sampling.interval != 0);
  const uint64_t own = budget.heap + budget.beside_heap;
  uint64_t rest = own;
  for (const BudgetRow& row : budget.rows) rest = Less(rest, row.bytes);
  budget.rows.push_back(
      {"rest", "the rest of the process", rest, ledger.residency_is_estimate});
  if (const std::optional<Limit> limit = LimitOf(snapshot)) {
    budget.limit = limit->bytes;
    // A heap that is in swap is part of the heap's bound already.
    const uint64_t swapped =
        std::min(ledger.swapped, Less(budget.flags.max_heap, budget.heap));
    const uint64_t not_own =
        Less(limit->used, own + (snapshot.process.limit_bytes == 0
                                     ? GainDuringSnapshot(snapshot)
                                     : 0));
    budget.others = Less(not_own, swapped);
    budget.rows.push_back(
        {"container", "the rest of the container", not_own, true});
  }
  return budget;
}

std::string FlagsThatFit(const Snapshot& snapshot, const JvmBudget& budget) {
  const std::optional<uint64_t> heap = budget.HeapThatFits();
  if (!heap) return "";
  std::string flags = fmt::format("-Xmx{}m", *heap / kMiB);
  if (budget.flags.initial_heap > *heap) {
    flags = fmt::format("-Xms{}m {}", *heap / kMiB, flags);
  }
  // In less memory the JVM goes by MinRAMPercentage instead.
  constexpr uint64_t kLeastMemory = 256 * kMiB;
  const uint64_t memory = snapshot.cgroup.value_or(Cgroup()).limit.value_or(0);
  if (snapshot.process.limit_bytes != 0 || memory < kLeastMemory ||
      *heap >= memory || budget.flags.max_ram_per_mille == 0) {
    return flags;
  }
  // JDK 8 wants the decimal point.
  return fmt::format("{} (or instead -XX:MaxRAMPercentage={}.0)", flags,
                     *heap / (memory / 100));
}

std::string DescribeFit(const JvmBudget& budget) {
  if (!budget.limit) {
    return fmt::format("With a full heap that is {}: a limit of {} MiB fits.",
                       FormatSize(budget.Need()),
                       budget.LimitThatFits() / kMiB);
  }
  const uint64_t need = budget.Need(), limit = *budget.limit;
  return fmt::format("With a full heap that is {}: {} {} the limit.",
                     FormatSize(need),
                     FormatSize(need > limit ? need - limit : limit - need),
                     need > limit ? "over" : "under");
}

std::vector<std::string> BoundsBeyondLimit(const JvmBudget& budget) {
  std::vector<std::string> sentences;
  if (!budget.limit || !budget.Fits()) return sentences;
  uint64_t room = *budget.limit - budget.Need();
  for (const BudgetRow& row : budget.rows) {
    const bool is_set =
        (row.key == "metaspace" && row.most) ||
        (row.key == "direct_buffers" && budget.flags.max_direct);
    if (!is_set) continue;
    const uint64_t more = Less(row.most.value_or(0), row.bytes);
    if (more <= room) {
      room -= more;
      continue;
    }
    sentences.push_back(fmt::format(
        "The JVM's flags cannot all fit the limit: {} allows {}, and a full "
        "heap leaves room for {}.",
        row.bound, FormatSize(row.most.value_or(0)),
        FormatSize(row.bytes + room)));
  }
  return sentences;
}

}  // namespace heldmem::reports
