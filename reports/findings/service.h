// Several processes that share pages and one limit, judged as a whole.

#ifndef HELDMEM_REPORTS_FINDINGS_SERVICE_H_
#define HELDMEM_REPORTS_FINDINGS_SERVICE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/analysis/ledger_rows.h"
#include "reports/findings/finding.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

struct Member {
  enum class State {
    kAnswered,
    kUnprofiled,
    kEnded,
    kStopped,
    kSilent,
    kSpared
  };

  uint32_t pid = 0;
  uint32_t parent_pid = 0;
  std::string program;
  State state = State::kUnprofiled;
  uint64_t age_millis = 0;
  bool has_reaped = false;  // Some child of its has come and gone.

  // All are 0 once it has ended.
  uint64_t resident = 0;
  uint64_t pss = 0;
  uint64_t unshared = 0;
  std::optional<uint64_t> anonymous_pss = {};
  bool pss_is_estimate = false;

  std::string path = {};  // Of its snapshot, if that is a file.

  // JudgeService sets these, if it has a snapshot.
  std::optional<Finding> verdict = {};
  uint64_t own_held = 0;       // Without what it inherited.
  double bytes_per_milli = 0;  // Of all its leaks.

  bool IsRunning() const { return state != State::kEnded; }
};

// Scripts depend on these names.
inline std::string_view NameOf(Member::State state) {
  constexpr std::string_view kNames[] = {
      "answered", "not_profiled", "ended", "stopped", "no_answer", "not_asked"};
  return kNames[static_cast<size_t>(state)];
}

struct Service {
  std::vector<Member> members;  // Oldest first.
  uint64_t pss = 0;
  bool pss_is_estimate = false;
  // If the members are all of a cgroup: parts that sum to what it is charged.
  std::vector<LedgerRow> charged;
  std::vector<Finding> findings;
  Finding verdict;
};

// `snapshots` has a symbolized one, or null, for each member. Those that are
// running are summed into `sum`, whose resident bytes are then the PSS. If none
// of those has a snapshot, there is no sum and no verdict.
Service JudgeService(std::vector<Member> members,
                     const std::vector<const Snapshot*>& snapshots,
                     bool is_cgroup, Snapshot& sum);

// The few largest, if any is large enough to matter beside the rest.
std::vector<const Member*> LargeAndUnprofiled(const Service& service);

// From what snapshots say, for members that cannot be measured. A family's
// shared pages go to its oldest member.
void EstimateShares(const std::vector<const Snapshot*>& snapshots,
                    std::vector<Member>& members);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_SERVICE_H_
