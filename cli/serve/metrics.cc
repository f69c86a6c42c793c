#include "cli/serve/metrics.h"

#include <utility>

#include "fmt/format.h"
#include "reports/analysis/allocator_state.h"
#include "reports/analysis/holders.h"
#include "reports/analysis/ledger_rows.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/report.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

constexpr std::string_view kPrefix = "heldmem_";
constexpr size_t kLongestLabel = 200;

// Each metric's name, without the prefix, and its help.
constexpr std::pair<std::string_view, std::string_view> kFamilies[] = {
    {"up", "1 if some process of the target answered its last request."},
    {"processes", "Processes that the target stands for."},
    {"restarts_total", "Times that the target's oldest process was replaced."},
    {"requests_total", "Snapshots asked of the target's processes."},
    {"request_failures_total", "Requests that brought no snapshot."},
    {"service_pss_bytes", "The target's processes, with shared pages once."},
    {"service_held_bytes", "What they hold, with inherited blocks once."},
    {"service_verdict", "1, with the kind of verdict on them as a whole."},
    {"service_finding_bytes", "The memory that each of its findings is about."},
    {"service_finding_info", "1, with the code that it blames and how surely."},
    {"service_finding_growth_bytes_per_second", "How fast that memory grows."},
    {"service_finding_seconds_to_limit", "When it will reach a limit."},
    {"pss_bytes", "The process's share of the service's memory."},
    {"answering_processes",
     "Those of the target's processes that have figures."},
    {"info", "The process's allocator and its settings."},
    {"snapshot_timestamp_seconds", "When these figures were taken."},
    {"uptime_seconds", "How long the process had run by then."},
    {"stall_seconds", "How long reading the allocator held up one thread."},
    {"held_bytes", "Bytes allocated and not freed. Estimated from samples."},
    {"held_low_bytes", "The lower end of the 95% interval of held bytes."},
    {"held_high_bytes", "The upper end of the 95% interval of held bytes."},
    {"allocated_bytes_total", "Bytes ever allocated. Estimated from samples."},
    {"site_held_bytes", "Held bytes of the largest sites, and of the others."},
    {"resident_bytes", "Resident memory (RSS)."},
    {"resident_part_bytes", "The parts of resident memory, which sum to it."},
    {"reclaimable_bytes", "What a trim would return to the kernel."},
    {"fragmentation_ratio", "The free share of malloc's resident memory."},
    {"arenas", "The allocator's arenas."},
    {"arena_bytes", "Bytes in all arenas by the allocator, resident or not."},
    {"cgroup_limit_bytes", "The memory limit of the process's cgroup."},
    {"cgroup_usage_bytes", "What that cgroup uses, page cache included."},
    {"cgroup_page_cache_bytes", "The page cache of that cgroup."},
    {"cgroup_part_bytes", "The parts of what that cgroup uses."},
    {"cgroup_swap_bytes", "What that cgroup has in swap."},
    {"limit_bytes", "Where the kill or the throttling comes, swap included."},
    {"limit_used_bytes", "What counts against that and cannot be reclaimed."},
    {"jvm_part_bytes", "The parts of a JVM's budget, as they are now."},
    {"jvm_part_max_bytes", "The most that its flag allows each part."},
    {"jvm_full_heap_bytes", "What will be in use once the Java heap is full."},
    {"jvm_heap_after_collection_bytes", "What the last collection left."},
    {"jvm_classes", "Classes that are loaded."},
    {"jvm_class_loaders", "Class loaders that are alive."},
    {"verdict", "1, with the kind of verdict that a report would give."},
    {"verdict_cause", "1, with its kind and its cause."},
    {"finding_bytes", "The memory that each finding of a report is about."},
    {"finding_info", "1, with the code that it blames and how surely."},
    {"finding_growth_bytes_per_second", "How fast that memory grows."},
    {"finding_seconds_to_limit", "When it will reach a limit at that rate."},
};

std::string LabelValue(std::string_view text) {
  return Ellipsize(Printable(text), kLongestLabel);
}

// `value` comes from LabelValue, or is a constant.
std::string Label(std::string_view name, std::string_view value) {
  return fmt::format("{}=\"{}\"", name,
                     Replaced(Replaced(value, '\\', "\\\\"), '"', "\\\""));
}

std::string KindAndCause(const reports::Finding& finding) {
  return Label("kind", NameOf(finding.kind)) + "," +
         Label("cause", NameOf(finding.cause));
}

// Names that are cut may coincide, and a series must not come twice.
std::map<std::string, uint64_t> BytesBySite(const reports::Snapshot& snapshot,
                                            size_t top) {
  std::map<std::string, uint64_t> sites;
  if (top == 0) return sites;
  const reports::Holders holders = reports::GroupHolders(snapshot);
  for (size_t i = 0; i < holders.all.size(); ++i) {
    const reports::Holder& holder = holders.all[i];
    if (holder.held.bytes == 0) break;
    sites[i < top ? LabelValue(holder.name) : "(other)"] += holder.held.bytes;
  }
  return sites;
}

}  // namespace

void Metrics::AddProcess(std::string_view target, pid_t pid,
                         const reports::Snapshot& snapshot, size_t top_sites) {
  const std::string labels =
      Label("target", LabelValue(target)) + "," +
      Label("program", LabelValue(snapshot.process.program)) + "," +
      Label("pid", std::to_string(pid));
  // A figure that cannot be had has no sample.
  const auto add = [&](std::string_view name, std::optional<uint64_t> value,
                       const std::string& more = "") {
    if (value) {
      Add(name, more.empty() ? labels : labels + "," + more, Real(*value));
    }
  };

  const reports::AllocatorInfo& allocator = snapshot.allocator;
  add("info", 1,
      Label("backend", LabelValue(allocator.name)) + "," +
          Label("version", LabelValue(allocator.version)) + "," +
          Label("settings", LabelValue(Join(allocator.settings, " "))));
  Add("snapshot_timestamp_seconds", labels,
      Real(reports::TimeMillis(snapshot)) / 1e3);
  Add("uptime_seconds", labels, Real(reports::UptimeMillis(snapshot)) / 1e3);
  if (allocator.stall_nanos) {
    Add("stall_seconds", labels, Real(*allocator.stall_nanos) / 1e9);
  }

  if (allocator.shadowed_by.empty()) {
    const reports::Estimate held =
        reports::EstimateIn(snapshot, reports::View::kHeld,
                            reports::TotalOf(snapshot, reports::View::kHeld));
    add("held_bytes", held.bytes);
    add("held_low_bytes", held.low);
    add("held_high_bytes", held.high);
    add("allocated_bytes_total",
        reports::TotalOf(snapshot, reports::View::kAllocated).bytes);
    for (const auto& [site, bytes] : BytesBySite(snapshot, top_sites)) {
      add("site_held_bytes", bytes, Label("site", site));
    }
  }

  add("resident_bytes", reports::ResidentBytes(snapshot));
  if (const std::optional<reports::Ledger>& ledger = snapshot.ledger) {
    for (const reports::LedgerPart& part : reports::kLedgerParts) {
      add("resident_part_bytes", *ledger.*part.bytes, Label("part", part.key));
    }
    add("reclaimable_bytes", ledger->reclaimable);
    Add("fragmentation_ratio", labels, reports::Fragmentation(*ledger));
  }
  if (!allocator.arenas.empty()) {
    const reports::Arena sum = reports::SumOfArenas(allocator);
    add("arenas", allocator.arenas.size());
    add("arena_bytes", sum.in_use, Label("state", "in_use"));
    add("arena_bytes", sum.free, Label("state", "free"));
  }
  if (const std::optional<reports::Cgroup>& cgroup = snapshot.cgroup) {
    add("cgroup_limit_bytes", cgroup->limit);
    add("cgroup_usage_bytes", cgroup->usage);
    add("cgroup_page_cache_bytes", cgroup->page_cache);
    for (const reports::LedgerRow& row : reports::ContainerRows(snapshot)) {
      add("cgroup_part_bytes", row.bytes, Label("part", row.key));
    }
    add("cgroup_swap_bytes", cgroup->swap);
  }
  if (const std::optional<reports::Limit> limit = reports::LimitOf(snapshot)) {
    const std::string effect =
        Label("effect", snapshot.process.limit_bytes != 0 ? "none"
                        : limit->throttles                ? "throttle"
                                                          : "kill");
    add("limit_bytes", limit->bytes, effect);
    add("limit_used_bytes", limit->used, effect);
  }
  const reports::Analysis analysis = reports::Analyze(snapshot);
  if (analysis.budget) {
    for (const reports::BudgetRow& row : analysis.budget->rows) {
      add("jvm_part_bytes", row.bytes, Label("part", row.key));
      add("jvm_part_max_bytes", row.most, Label("part", row.key));
    }
    add("jvm_full_heap_bytes", analysis.budget->Need());
  }
  if (const reports::JvmCounters* jvm = reports::JvmCountersOf(snapshot)) {
    add("jvm_heap_after_collection_bytes", jvm->heap_after_collection);
    add("jvm_classes", jvm->classes);
    add("jvm_class_loaders", jvm->loaders);
  }
  add("verdict", 1, Label("kind", NameOf(analysis.verdict.kind)));
  add("verdict_cause", 1, KindAndCause(analysis.verdict));
  AddFindings("", labels, analysis.findings);
}

// Those of one kind and cause are added up, since a series must not come twice.
void Metrics::AddFindings(std::string_view prefix, const std::string& labels,
                          const std::vector<reports::Finding>& findings) {
  std::map<std::string, reports::Finding> sums;
  for (const reports::Finding& finding : findings) {
    const auto [entry, added] =
        sums.try_emplace(labels + "," + KindAndCause(finding), finding);
    if (added) continue;
    entry->second.bytes += finding.bytes;
    entry->second.bytes_per_milli += finding.bytes_per_milli;
  }
  const std::string name = std::string(prefix) + "finding_";
  for (const auto& [which, sum] : sums) {
    Add(name + "bytes", which, Real(sum.bytes));
    Add(name + "info",
        fmt::format("{},{},{}", which, Label("site", LabelValue(sum.name)),
                    Label("confidence", NameOf(sum.confidence))),
        1);
    if (sum.bytes_per_milli > 0) {
      Add(name + "growth_bytes_per_second", which, sum.bytes_per_milli * 1e3);
    }
    if (sum.millis_to_limit) {
      Add(name + "seconds_to_limit", which, Real(*sum.millis_to_limit) / 1e3);
    }
  }
}

void Metrics::AddTarget(std::string_view target, const Health& health) {
  const std::string labels = Label("target", LabelValue(target));
  Add("up", labels, health.answering > 0);
  Add("processes", labels, Real(health.processes));
  Add("answering_processes", labels, Real(health.answering));
  Add("restarts_total", labels, Real(health.restarts));
  Add("requests_total", labels, Real(health.requests));
  Add("request_failures_total", labels, Real(health.failures));
}

void Metrics::AddService(std::string_view target,
                         const reports::Service& service,
                         const reports::Snapshot& sum) {
  const std::string labels = Label("target", LabelValue(target));
  Add("service_pss_bytes", labels, Real(service.pss));
  Add("service_held_bytes", labels,
      Real(reports::TotalOf(sum, reports::View::kHeld).bytes));
  Add("service_verdict",
      labels + "," + Label("kind", NameOf(service.verdict.kind)), 1);
  AddFindings("service_", labels, service.findings);
  for (const reports::Member& member : service.members) {
    Add("pss_bytes",
        labels + "," + Label("program", LabelValue(member.program)) + "," +
            Label("pid", std::to_string(member.pid)),
        Real(member.pss));
  }
}

void Metrics::Add(const Metrics& other) {
  for (const auto& [name, lines] : other.lines_) lines_[name] += lines;
}

void Metrics::Add(std::string_view name, const std::string& labels,
                  double value) {
  lines_[std::string(name)] +=
      fmt::format("{}{}{{{}}} {:.15g}\n", kPrefix, name, labels, value);
}

std::string Metrics::Text() const {
  std::string text;
  for (const auto& [name, help] : kFamilies) {
    const auto found = lines_.find(name);
    if (found == lines_.end()) continue;
    text += fmt::format(
        "# HELP {0}{1} {2}\n# TYPE {0}{1} {3}\n{4}", kPrefix, name, help,
        name.ends_with("_total") ? "counter" : "gauge", found->second);
  }
  return text;
}

}  // namespace heldmem::cli
