#include "reports/analysis/outside_malloc.h"

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/sites.h"
#include "reports/analysis/words.h"
#include "reports/util/file.h"
#include "reports/util/text.h"

namespace heldmem::reports {
namespace {

// Unlike the heap and the code cache, metaspace has no limit by default.
uint64_t UnusualMetaspace(const JvmMemory& jvm) {
  constexpr uint64_t kUsual = 256 << 20;
  return jvm[JvmArea::kMetaspace] > kUsual ? jvm[JvmArea::kMetaspace] : 0;
}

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
                   uint64_t bytes, Verdict& verdict) {
  Profile profile = BuildProfile(snapshot, View::kMapped);
  const JvmAreas areas = FindJvmAreas(profile, snapshot.process.jvm);
  for (size_t i = 0; i < areas.size(); ++i) {
    if (areas[i]) profile.traces[i].tally = {};
  }
  std::erase_if(profile.traces, [](const Trace& t) { return t.tally.empty(); });
  const Sites sites = FindSites(profile, JvmPurposes(profile.traces.size()), 1);

  if (sites.top.empty() || ledger.mappings_without_stack > bytes / 2) {
    verdict.evidence = fmt::format(
        "{} has no stack: it is static data, or was mapped by raw system "
        "calls.",
        FormatSize(ledger.mappings_without_stack));
    verdict.next_step = "`pmap -x PID` lists the regions.";
    return;
  }
  const Site& site = sites.top.front();
  std::string name = site.name;
  // The innermost function is often a thin wrapper around mmap.
  if (!site.path.callers.empty()) name += " < " + site.path.callers.front();
  verdict.evidence = fmt::format("{} has {} resident in {}.", name,
                                 FormatSize(site.tally.bytes),
                                 FormatCount(site.tally.objects, "mapping"));
  verdict.next_step = StepFor(profile);
}

}  // namespace

uint64_t BytesOutsideMalloc(const Ledger& ledger, const JvmMemory& jvm) {
  return ledger.mappings - jvm.total + UnusualMetaspace(jvm) + ledger.stacks;
}

Verdict JudgeOutsideMalloc(const Snapshot& snapshot, const Ledger& ledger,
                           const JvmMemory& jvm) {
  const uint64_t mappings = ledger.mappings - jvm.total;
  const uint64_t metaspace = UnusualMetaspace(jvm);
  const uint64_t largest = std::max({mappings, metaspace, ledger.stacks});
  const auto headline = [&](std::string_view what) {
    return fmt::format("Outside malloc: {} {}, {} of resident memory.", what,
                       FormatSize(largest), Percent(largest, ledger.total));
  };

  Verdict verdict = {"outside_malloc", ""};
  if (largest == mappings) {
    verdict.text = headline("direct mappings take");
    BlameMappings(snapshot, ledger, mappings, verdict);
  } else if (largest == metaspace) {
    verdict.text = headline("the JVM's metaspace takes");
    verdict.next_step =
        "Look for class loaders that pile up, with `jcmd PID "
        "VM.classloader_stats`.";
  } else {
    verdict.text = headline(FormatCount(ledger.stack_count, "thread stack") +
                            (ledger.stack_count == 1 ? " takes" : " take"));
    verdict.next_step =
        ledger.stack_count > 8
            ? "Use fewer threads, and see that those that end are joined or "
              "detached."
            : "A stack keeps every page that its deepest call touched.";
  }
  return verdict;
}

}  // namespace heldmem::reports
