#include "reports/render/json_keys.h"
#include "reports/render/scan_sentences.h"

namespace heldmem::reports {
namespace {

Json ScannedFigures(const Snapshot& snapshot, const Tally& tally) {
  const Estimate estimate = EstimateIn(snapshot, View::kLost, tally);
  return {{"bytes", estimate.bytes},
          {"low", estimate.low},
          {"high", estimate.high},
          {"objects", tally.objects}};
}

Json HeldBy(const ScannedHolder& holder) {
  // In the order of RootKind.
  constexpr std::string_view kKinds[] = {
      "mapping", "global", "thread", "java_heap", "shared_memory", "kernel"};
  if (static_cast<size_t>(holder.root) >= std::size(kKinds)) return nullptr;
  return {{"kind", kKinds[static_cast<size_t>(holder.root)]},
          {"name", TextOrNull(holder.root_name)},
          {"share", holder.root_share},
          {"chain", Texts(holder.chain)},
          {"text", Printable(holder.Through())}};
}

}  // namespace

Json ScanKeys(const Analysis& analysis) {
  // In the order of ScanOutcome.
  constexpr std::string_view kOutcomes[] = {"proved", "no_proof", "given_up"};
  const Snapshot& snapshot = analysis.snapshot;
  if (!snapshot.scan) return nullptr;
  const ScanInfo& scan = *snapshot.scan;
  return {
      {"outcome", kOutcomes[static_cast<size_t>(scan.outcome)]},
      {"reason", TextOrNull(scan.problem)},
      {"text", Join(ScanSummary(analysis), " ")},
      {"pause_nanos", scan.pause_nanos},
      {"millis", scan.millis},
      {"scanned_bytes", scan.scanned_bytes},
      {"lacks_bounds", scan.lacks_bounds},
      {"holders", ListOf(analysis.scanned, [&](const ScannedHolder& holder) {
         return Json{{"name", Printable(holder.name)},
                     {"class", TextOrNull(holder.class_name)},
                     {"lost", ScannedFigures(snapshot, holder.lost)},
                     {"reachable", ScannedFigures(snapshot, holder.reachable)},
                     {"held_by", HeldBy(holder)}};
       })}};
}

}  // namespace heldmem::reports
