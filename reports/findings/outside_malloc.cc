// Finds that much memory does not come from malloc.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/sites.h"
#include "reports/findings/finders.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

std::string StepFor(const Profile& profile) {
  for (const uint32_t id : profile.traces.front().frames) {
    const Frame& frame = profile.frames[id];
    if (StartsWithAny(frame.name, {"_PyObject_Arena", "_PyMem_Arena"}) ||
        (frame.kind == FrameKind::kStripped &&
         ContainsAny(BaseName(frame.module), {"python"}))) {
      return "If these are Python's small objects, PYTHONMALLOC=malloc lets "
             "heldmem see each one.";
    }
    if (frame.name.starts_with("v8::")) {
      return "This is V8's heap: --max-old-space-size bounds it, and a heap "
             "snapshot shows what is in it.";
    }
    break;
  }
  return "`--view mapped` shows the stacks. If it keeps growing, look for a "
         "missing munmap.";
}

void BlameMappings(const Snapshot& snapshot, const Ledger& ledger,
                   uint64_t bytes, Finding& finding) {
  Profile profile = BuildProfile(snapshot, View::kMapped);
  const JvmAreas areas = FindJvmAreas(profile, snapshot.process.jvm);
  for (size_t i = 0; i < areas.size(); ++i) {
    if (areas[i]) profile.traces[i].tally = {};
  }
  std::erase_if(profile.traces, [](const Trace& t) { return t.tally.empty(); });
  const Sites sites = FindSites(profile, JvmPurposes(profile.traces.size()), 1);

  if (sites.top.empty() || ledger.mappings_without_stack > bytes / 2) {
    finding.evidence = fmt::format(
        "{} has no stack: it is static data, or was mapped by raw system "
        "calls.",
        FormatSize(ledger.mappings_without_stack));
    finding.next_step = "`pmap -x PID` lists the regions.";
    return;
  }
  const Site& site = sites.top.front();
  std::string name = site.name;
  // The innermost function is often a mere wrapper around mmap.
  if (!site.path.callers.empty()) name += " < " + site.path.callers.front();
  finding.evidence = fmt::format("{} has {} resident in {}.", name,
                                 FormatSize(site.tally.bytes),
                                 FormatCount(site.tally.objects, "mapping"));
  finding.next_step = StepFor(profile);
}

}  // namespace

std::optional<Finding> FindOutsideMalloc(const Facts& facts) {
  if (facts.ledger() == nullptr) return std::nullopt;
  const Ledger& ledger = *facts.ledger();
  const JvmMemory& jvm = facts.jvm;
  if (BytesOutsideMalloc(ledger, jvm) <
      std::max(facts.least_bytes(), ledger.total / 3)) {
    return std::nullopt;
  }
  const uint64_t mappings = ledger.mappings - jvm.total;
  const uint64_t metaspace = UnusualMetaspace(jvm);
  const uint64_t largest = std::max({mappings, metaspace, ledger.stacks});
  const auto headline = [&](std::string_view what) {
    return fmt::format("Outside malloc: {} {}, {} of resident memory.", what,
                       FormatSize(largest), Percent(largest, ledger.total));
  };

  Finding finding = {VerdictKind::kOutsideMalloc, ""};
  if (largest == mappings) {
    finding.text = headline("direct mappings take");
    BlameMappings(facts.snapshot, ledger, mappings, finding);
  } else if (largest == metaspace) {
    finding.text = headline("the JVM's metaspace takes");
    finding.next_step =
        "Look for class loaders that pile up, with `jcmd PID "
        "VM.classloader_stats`.";
  } else {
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
