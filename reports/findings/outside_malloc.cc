// Finds that much memory does not come from malloc.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/allocator_state.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/sites.h"
#include "reports/findings/finders.h"
#include "reports/findings/jvm_words.h"
#include "reports/findings/piles.h"
#include "schema/format.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

bool IsOfRuntimeOrPool(const Profile& profile, const Trace& trace) {
  return trace.stack->block_kind == BlockKind::kPoolMemory ||
         (!trace.frames.empty() && IsAny(profile.frames[trace.frames[0]].name,
                                         {kPythonArenasName, kGoHeapName}));
}

void BlameMappings(const Snapshot& snapshot, const Ledger& ledger,
                   uint64_t bytes, Finding& finding) {
  Profile profile = BuildProfile(snapshot, View::kMapped);
  const JvmAreas areas = FindJvmAreas(profile, snapshot.process.jvm);
  for (size_t i = 0; i < areas.size(); ++i) {
    if (areas[i] || IsOfRuntimeOrPool(profile, profile.traces[i])) {
      profile.traces[i].tally = {};
    }
  }
  std::erase_if(profile.traces, [](const Trace& t) { return t.tally.empty(); });
  const Sites sites = FindSites(profile, JvmPurposes(profile.traces.size()), 1);

  if (sites.top.empty() || ledger.mappings_without_stack > bytes / 2) {
    finding.evidence = fmt::format(
        "{} has no stack: it is static data, or was mapped by raw system "
        "calls.",
        FormatSize(ledger.mappings_without_stack));
    if (snapshot.process.is_attached) {
      finding.evidence = fmt::format(
          "{} has no stack, as it was mapped before heldmem was attached.",
          FormatSize(ledger.mappings_without_stack));
    }
    finding.next_step = "`pmap -x PID` lists the regions.";
    return;
  }
  const Site& site = sites.top.front();
  finding.name = site.name;
  for (const uint32_t frame : profile.traces.front().frames) {
    finding.frames.emplace_back(profile.frames[frame].name);
  }
  std::string name = site.name;
  // The innermost function is often a mere wrapper around mmap.
  if (!site.path.callers.empty()) name += " < " + site.path.callers.front();
  finding.evidence = fmt::format("{} has {} resident in {}.", name,
                                 FormatSize(site.tally.bytes),
                                 FormatCount(site.tally.objects, "mapping"));
  finding.next_step = HintForMappings(finding.frames);
  if (finding.next_step.empty()) {
    finding.next_step = "`--view mapped` shows the stacks.";
  }
}

void BlameThreads(const Facts& facts, Finding& finding) {
  const Makers makers(
      facts.snapshot, facts.holders,
      {{ResourceKind::kLiveThread, ResourceKind::kUnjoinedThread}});
  const std::vector<Holder>& all = makers.holders().all;
  if (all.empty() || all.front().held.bytes < finding.bytes / 4) return;
  NameAfter(Describe(makers.holders(), all.front()), finding);
  finding.evidence =
      fmt::format("{} started {}.", finding.name,
                  FormatCount(all.front().held.objects, "thread"));
}

}  // namespace

std::optional<Finding> FindOutsideMalloc(const Facts& facts) {
  if (facts.ledger() == nullptr) return std::nullopt;
  const Ledger& ledger = *facts.ledger();
  const JvmMemory& jvm = facts.jvm;
  // A pool's memory shows as its blocks.
  uint64_t pooled = 0;
  for (const Stack& stack : facts.snapshot.stacks) {
    if (stack.block_kind == BlockKind::kPoolMemory) {
      pooled += stack.mapped.bytes;
    }
  }
  pooled = std::min(pooled, OtherMappings(ledger, jvm));
  const uint64_t outside = BytesOutsideMalloc(ledger, jvm) - pooled;
  // These are findings of their own.
  const uint64_t unused =
      LazyFreeOutsideMalloc(ledger) + ledger.huge_page_waste;
  if (outside < std::max(facts.least_bytes(), ledger.total / 3) ||
      unused > outside / 2) {
    return std::nullopt;
  }
  const uint64_t mappings = OtherMappings(ledger, jvm) - pooled;
  if (const std::optional<Growth> rise = facts.UnexplainedRise();
      rise && rise->gained() > Real(outside) / 2 &&
      facts.unwatched.mappings > outside / 2) {
    return std::nullopt;  // Most of it is a leak.
  }
  const uint64_t metaspace = UnusualMetaspace(jvm);
  const uint64_t largest = std::max({mappings, metaspace, ledger.stacks});
  const auto headline = [&](std::string_view what) {
    return fmt::format("Outside malloc: {} {}, {} of resident memory.", what,
                       FormatSize(largest), Percent(largest, ledger.total));
  };

  Finding finding = {VerdictKind::kOutsideMalloc, Cause::kMappings, ""};
  finding.bytes = largest;
  if (largest == mappings) {
    finding.text = headline("direct mappings take");
    BlameMappings(facts.snapshot, ledger, mappings, finding);
  } else if (largest == metaspace) {
    finding.cause = Cause::kMetaspace;
    finding.text = headline("the JVM's metaspace takes");
    finding.next_step = kLookForLoaders;
  } else {
    finding.cause = Cause::kThreads;
    BlameThreads(facts, finding);
    finding.text = headline(FormatCount(ledger.stack_count, "thread stack") +
                            (ledger.stack_count == 1 ? " takes" : " take"));
    finding.next_step =
        ledger.stack_count > 8
            ? "Use fewer threads, and see that those that end are joined or "
              "detached."
            : "A stack keeps every page that its deepest call touched.";
  }
  return finding;
}

}  // namespace heldmem::reports
