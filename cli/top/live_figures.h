// What `heldmem top` shows of one snapshot, with rates since an earlier one.

#ifndef HELDMEM_CLI_TOP_LIVE_FIGURES_H_
#define HELDMEM_CLI_TOP_LIVE_FIGURES_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "reports/analysis/holders.h"
#include "reports/analysis/interval.h"
#include "reports/analysis/ledger_rows.h"
#include "reports/findings/finding.h"
#include "reports/findings/service.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::cli {

struct HolderRow {
  std::string name;  // Not yet printable.
  reports::Estimate held;
  uint64_t blocks = 0;
  // Bytes a second. Nothing for the first snapshot; `growth` is 0 if the change
  // is within sampling error.
  std::optional<double> growth;
  std::optional<double> allocation;
  bool suspect = false;
};

// Parts of it point into `snapshot`, so it stays where it was made.
struct LiveFigures {
  reports::Snapshot snapshot;
  std::optional<reports::Service> service;  // If the snapshot is its sum.
  reports::Holders holders;
  std::vector<HolderRow> rows;  // One for each of `holders.all`.
  HolderRow total;
  std::vector<reports::LedgerRow> ledger;
  reports::Finding verdict;
  std::vector<std::string> warnings;
};

// Turns one process's snapshots into live figures.
class RateMeter {
 public:
  // Rates are over about this long, or since the snapshot before.
  static constexpr uint64_t kWindowMillis = 20'000;

  std::shared_ptr<const LiveFigures> Read(
      reports::Snapshot snapshot, std::optional<reports::Service> service = {});

 private:
  struct Counts {
    reports::Tally held;
    reports::Tally allocated;
  };
  struct Totals {
    uint64_t start_millis = 0;
    uint64_t uptime_millis = 0;
    Counts total;
    std::unordered_map<std::string, Counts> by_holder;
  };

  static Totals TotalsOf(const LiveFigures& figures);
  static void SetRates(const Counts& before, const Counts& now, uint64_t millis,
                       HolderRow& row);

  std::deque<Totals> earlier_;  // Oldest first.
};

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_TOP_LIVE_FIGURES_H_
