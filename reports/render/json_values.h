// JSON values from text that is not yet printable.

#ifndef HELDMEM_REPORTS_RENDER_JSON_VALUES_H_
#define HELDMEM_REPORTS_RENDER_JSON_VALUES_H_

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/analysis/history.h"
#include "reports/analysis/ledger_rows.h"
#include "util/text.h"

namespace heldmem::reports {

using Json = nlohmann::ordered_json;

inline Json TextOrNull(std::string_view text) {
  return text.empty() ? Json() : Json(Printable(text));
}

template <typename Value>
Json OrNull(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

inline Json PartsOf(const std::optional<Ledger>& ledger) {
  Json parts;
  for (const LedgerPart& part : kLedgerParts) {
    parts[part.key] = ledger ? Json(*ledger.*part.bytes) : Json();
  }
  return parts;
}

// The ledger's mappings by the JVM's areas, if those are known.
inline Json JvmPartsOf(const std::optional<Ledger>& ledger,
                       const JvmMemory& jvm) {
  if (!ledger || !jvm.IsSplit()) return nullptr;
  Json split;
  uint64_t other = ledger->mappings;
  for (const JvmArea area : kMainJvmAreas) {
    split[NamesOf(area).key] = jvm[area];
    other -= jvm[area];
  }
  split["other"] = other;
  return split;
}

// What `function` gives for each of `items`.
template <typename Items, typename Function>
Json ListOf(const Items& items, const Function& function) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(function(item));
  return list;
}

inline Json Texts(const std::vector<std::string>& texts) {
  return ListOf(texts, Printable);
}

// The bytes that one holder has in each snapshot.
inline Json HeldOverTime(const std::vector<SnapshotSummary>& series,
                         const std::string& holder) {
  return ListOf(series, [&](const SnapshotSummary& summary) {
    return summary.HeldBy(holder).bytes;
  });
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_JSON_VALUES_H_
