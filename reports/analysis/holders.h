// Groups all of a snapshot's stacks by the function that wanted the memory.
// Each stack has exactly one holder.

#ifndef HELDMEM_REPORTS_ANALYSIS_HOLDERS_H_
#define HELDMEM_REPORTS_ANALYSIS_HOLDERS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reports/analysis/jvm_purpose.h"
#include "reports/analysis/profile.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// A function or method, or one purpose of the JVM. Its name is the same in
// every run, and in most builds.
struct Holder {
  std::string name;
  std::optional<JvmPurpose> jvm_purpose;
  Tally held;
  std::vector<uint32_t> traces;  // Largest first.
};

struct Holders {
  Profile profile;  // Of what is held, with the stacks that hold nothing.
  std::vector<Holder> all;  // Largest first.
  // By the snapshot's stacks, an index into `all` and one into the traces.
  std::vector<uint32_t> of_stack;
  std::vector<uint32_t> trace_of_stack;
};

// `snapshot` must outlive the result.
Holders GroupHolders(const Snapshot& snapshot);

// For a profile of any other stacks. It leaves the two indexes empty.
Holders GroupHolders(Profile traces, const JvmPurposes& purposes);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_HOLDERS_H_
