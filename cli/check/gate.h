// Holds the last snapshot of each process of a run against the bounds.

#ifndef HELDMEM_CLI_CHECK_GATE_H_
#define HELDMEM_CLI_CHECK_GATE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/check/suppressions.h"
#include "reports/analysis/interval.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::cli {

// Only those that are set are checked.
struct Bounds {
  std::optional<uint64_t> lost;  // For all processes together.
  std::optional<double> growth_per_milli;
  std::optional<uint64_t> peak;
};

// "1M/s", "10 MiB/min", "100M/2h". A bare size is for each second.
std::optional<double> ParseRate(std::string_view text);

// All texts are printable.
struct Culprit {
  struct Frame {
    std::string function, file, module;
    uint32_t line;
  };
  std::string text;
  reports::Estimate size;
  uint64_t objects = 0;
  std::vector<Frame> frames;  // Innermost first.
};

struct Outcome {
  enum class Status { kPassed, kFailed, kUnknown };

  std::string_view bound;  // "lost", "growth" or "peak".
  Status status;
  std::string text;
  uint64_t value = 0;  // Bytes, or bytes for each second.
  std::vector<Culprit> culprits = {};
};

struct CheckedProcess {
  reports::ProcessInfo process;
  std::string path;
  std::vector<Outcome> outcomes = {};
  reports::Tally suppressed = {};

  bool Has(Outcome::Status status) const;
};

// `snapshot` has its names. Whatever is lost fails, until AllowLost.
CheckedProcess CheckProcess(const reports::Snapshot& snapshot,
                            const Bounds& bounds,
                            const Suppressions& suppressions);

void AllowLost(uint64_t bound, std::vector<CheckedProcess>& all);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_CHECK_GATE_H_
