#include "reports/analysis/allocator_state.h"
#include "reports/analysis/timeline.h"
#include "reports/render/json_keys.h"

namespace heldmem::reports {
namespace {

Json Rss(const Report& report) {
  const std::optional<Ledger>& known = report.snapshot.ledger;
  const Ledger ledger = known.value_or(Ledger());
  const auto figure = [&](const Json& value) { return known ? value : Json(); };
  return {{"total", OrNull(ResidentBytes(report.snapshot))},
          {"parts", PartsOf(known)},
          {"jvm", JvmPartsOf(known, report.jvm_memory)},
          {"python_in_use", figure(ledger.python_in_use)},
          {"python_free", figure(ledger.python_free)},
          {"go_heap", figure(ledger.go_heap)},
          {"mappings_without_stack", figure(ledger.mappings_without_stack)},
          {"stack_count", figure(ledger.stack_count)},
          {"huge_pages",
           ledger.huge_pages_unknown ? Json() : figure(ledger.huge_pages)},
          {"huge_page_mode", TextOrNull(ledger.huge_page_mode)},
          {"huge_page_waste",
           ledger.huge_pages_unknown ? Json() : figure(ledger.huge_page_waste)},
          {"lazy_free", figure(ledger.lazy_free)},
          {"mapped_again", figure(ledger.mapped_again)},
          {"swapped", figure(ledger.swapped)}};
}

Json FreeBySize(const Arena& arena) {
  Json classes = Json::array();
  for (size_t i = 0; i < arena.free_by_size.size(); ++i) {
    if (arena.free_by_size[i] == 0) continue;
    classes.push_back({{"from", uint64_t{1} << i},
                       {"below", uint64_t{2} << i},
                       {"bytes", arena.free_by_size[i]}});
  }
  return classes;
}

Json Arenas(const AllocatorInfo& allocator) {
  Json arenas;
  for (const Arena& arena : allocator.arenas) {
    arenas.push_back({{"id", arena.id},
                      {"in_use", arena.in_use},
                      {"free", arena.free},
                      {"resident", OrNull(arena.resident)},
                      {"free_resident", OrNull(arena.free_resident)},
                      {"threads", OrNull(arena.threads)},
                      {"free_by_size", FreeBySize(arena)}});
  }
  return arenas;
}

Json CgroupOf(const std::optional<Cgroup>& cgroup) {
  if (!cgroup) return nullptr;
  return {{"version", cgroup->version},
          {"limit", OrNull(cgroup->limit)},
          {"usage", cgroup->usage},
          {"anonymous", cgroup->anonymous},
          {"page_cache", cgroup->page_cache},
          {"tmpfs", cgroup->tmpfs},
          {"kernel", OrNull(cgroup->kernel)},
          {"kernel_reclaimable", OrNull(cgroup->kernel_reclaimable)},
          {"sockets", cgroup->sockets},
          {"lazy_free", cgroup->lazy_free},
          {"hugetlb", cgroup->hugetlb},
          {"swap", cgroup->swap},
          {"swap_room", cgroup->swap_room},
          {"high", OrNull(cgroup->high)},
          {"unreclaimable", Unreclaimable(*cgroup)}};
}

Json CountersOf(const std::optional<JvmCounters>& counters) {
  if (!counters) return nullptr;
  Json json;
  JvmCounters::ForEachField(
      [&](const schema::Field& field, const auto& figure) {
        json[field.name] = OrNull(std::optional(figure));
      },
      *counters);
  return json;
}

Json BudgetOf(const std::optional<JvmBudget>& budget) {
  if (!budget) return nullptr;
  Json parts;
  for (const BudgetRow& row : budget->rows) {
    parts[row.key] = {{"bytes", row.bytes},
                      {"estimated", row.estimated},
                      {"most", OrNull(row.most)}};
  }
  const auto with_limit = [&](const Json& value) {
    return budget->limit ? value : Json();
  };
  return {{"parts", parts},
          {"with_full_heap", budget->Need()},
          {"fits", with_limit(budget->Fits())},
          {"heap_that_fits", OrNull(budget->HeapThatFits())},
          {"limit_that_fits", budget->LimitThatFits()}};
}

Json FlagsOf(const std::optional<JvmFlags>& flags) {
  // In the order of JvmCollector.
  constexpr std::string_view kCollectors[] = {"other", "serial", "parallel",
                                              "g1",    "zgc",    "shenandoah"};
  if (!flags) return nullptr;
  return {{"collector", kCollectors[static_cast<size_t>(flags->collector)]},
          {"max_heap", flags->max_heap},
          {"initial_heap", flags->initial_heap},
          {"max_metaspace", OrNull(flags->max_metaspace)},
          {"max_code_cache", flags->max_code_cache},
          {"max_direct", OrNull(flags->max_direct)},
          {"thread_stack", flags->thread_stack}};
}

Json PointOf(const TimelinePoint& point) {
  Json json;
  TimelinePoint::ForEachField(
      [&]<typename T>(const schema::Field& field, const T& figure) {
        if constexpr (std::is_same_v<T, std::optional<Cgroup>>) {
          json[field.name] = CgroupOf(figure);
        } else if constexpr (std::is_same_v<T, std::optional<JvmCounters>>) {
          json[field.name] = CountersOf(figure);
        } else {
          json[field.name] = OrNull(std::optional(figure));
        }
      },
      point);
  json["resident"] = point.anonymous + point.shared + point.files;
  return json;
}

Json AllocatorOf(const Snapshot& snapshot) {
  const AllocatorInfo& allocator = snapshot.allocator;
  Json in_force;
  for (const std::string& text : allocator.in_force) {
    const Setting setting = ParseSetting(text);
    in_force[Printable(setting.name)] =
        setting.number ? Json(*setting.number) : TextOrNull(setting.value);
  }
  const bool has_direct = snapshot.ledger && allocator.name == "glibc";
  return {{"version", TextOrNull(allocator.version)},
          {"settings", Texts(allocator.settings)},
          {"shadowed_by", TextOrNull(allocator.shadowed_by)},
          {"in_force", in_force},
          {"stall_nanos", OrNull(allocator.stall_nanos)},
          {"direct_bytes", has_direct ? Json(allocator.direct_bytes) : Json()}};
}

Json AccuracyOf(const Report& report) {
  const auto word = [](bool available, bool estimated) {
    if (!available) return "unavailable";
    return estimated ? "estimated" : "exact";
  };
  const Snapshot& snapshot = report.snapshot;
  const bool known = snapshot.ledger.has_value();
  const Ledger ledger = snapshot.ledger.value_or(Ledger());
  const Arena arenas = SumOfArenas(snapshot.allocator);
  const bool spread = ledger.residency_is_estimate;
  return {
      {"stacks", word(true, !report.IsExact())},
      {"rss_parts", word(known, spread)},
      {"malloc_split", word(known, spread || ledger.malloc_split_is_estimate)},
      {"python_split", word(known, spread || ledger.python_split_is_estimate)},
      {"arenas", word(!snapshot.allocator.arenas.empty(), arenas.is_estimate)},
      {"arena_resident",
       word(!snapshot.allocator.arenas.empty() && arenas.resident,
            spread || !arenas.free_resident)},
      {"shared_files",
       word(KnowsFiles(snapshot), snapshot.process.files_are_estimate)},
      {"reclaimable", word(ledger.reclaimable.has_value(), true)}};
}

}  // namespace

Json JvmKeys(const Report& report) {
  const JvmCounters* counters = JvmCountersOf(report.snapshot);
  return {{"flags", FlagsOf(report.snapshot.jvm_flags)},
          {"counters", counters == nullptr ? Json() : CountersOf(*counters)},
          {"budget", BudgetOf(report.budget)}};
}

Json MemoryKeys(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  const std::optional<Ledger>& ledger = snapshot.ledger;
  const std::optional<Limit> limit = LimitOf(snapshot);
  return {{"rss", Rss(report)},
          {"fragmentation", ledger ? Json(Fragmentation(*ledger)) : Json()},
          {"reclaimable", ledger ? OrNull(ledger->reclaimable) : Json()},
          {"limit", limit ? Json(limit->bytes) : Json()},
          {"limit_used", limit ? Json(limit->used) : Json()},
          {"limit_throttles", limit ? Json(limit->throttles) : Json()},
          {"cgroup", CgroupOf(snapshot.cgroup)},
          {"timeline", ListOf(snapshot.timeline, PointOf)},
          {"accuracy", AccuracyOf(report)},
          {"allocator", AllocatorOf(snapshot)},
          {"arenas", Arenas(snapshot.allocator)}};
}

}  // namespace heldmem::reports
