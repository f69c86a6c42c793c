// Groups stacks by the line of the program that asked for the memory, and those
// sites into main holders. The sites and the others add up to the profile.

#ifndef HELDMEM_REPORTS_ANALYSIS_SITES_H_
#define HELDMEM_REPORTS_ANALYSIS_SITES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/analysis/hints.h"
#include "reports/analysis/jvm_purpose.h"
#include "reports/analysis/profile.h"

namespace heldmem::reports {

// The way to a site that at least 90% of some bytes took, for as long as there
// is one. Names are short, and frames that identify nobody are left out.
struct CallPath {
  uint64_t bytes = 0;
  std::vector<std::string> callers;  // Innermost first.
  size_t forks = 0;  // How many different callers come after the last.
};

struct Site {
  // For a method: the native function in which its call ended up.
  std::string native_callee;
  // What the site called to get the memory, unless that was malloc or new.
  std::string callee;
  std::string name;
  std::string file;
  uint32_t line = 0;
  bool is_method = false;
  // Set if this stands for all that the JVM itself holds for one purpose.
  std::optional<JvmPurpose> jvm_purpose;
  Hint hint;
  Tally tally;
  CallPath path;
  std::vector<CallPath> branches;  // The largest forks of `path`, in order.
  std::string_view marker;  // Set if it ends the stacks of most of the bytes.
};

struct Sites {
  std::vector<Site> top;  // Largest first.
  size_t other_count = 0;
  Tally others;
  // By the profile's traces: a position in `top`, or beyond it.
  std::vector<uint32_t> of_trace;

  // Counts all but the first `count` of `top` among the others.
  void KeepLargest(size_t count);
};

Sites FindSites(const Profile& profile, const JvmPurposes& purposes,
                size_t top);

// All the sites of one method, or one native site, or one purpose of the JVM.
struct MainHolder {
  std::string name;
  std::optional<JvmPurpose> jvm_purpose;
  Tally tally;
  Hint hint;  // Of the largest site.
};

// They are found among so many sites, however few a report shows.
inline constexpr size_t kSitesForMainHolders = 200;

// The holders worth a sentence, largest first: the largest of all, the largest
// outside the JVM itself unless it is trivial, and any other with a tenth of
// `total`.
std::vector<MainHolder> FindMainHolders(const Sites& sites, const Tally& total);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_SITES_H_
