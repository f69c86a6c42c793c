// Picks the site of one stack, and short names for the frames around it.

#ifndef HELDMEM_REPORTS_ANALYSIS_SITE_LABELLER_H_
#define HELDMEM_REPORTS_ANALYSIS_SITE_LABELLER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "reports/analysis/profile.h"

namespace heldmem::reports {

// Stacks with equal labels are one site.
struct SiteLabels {
  StringId callee = StringTable::kEmpty;
  StringId name = StringTable::kEmpty;
  StringId file = StringTable::kEmpty;
  uint32_t line = 0;

  auto operator<=>(const SiteLabels&) const = default;
};

// "<module>" and "<anonymous>" mean nothing without their file.
std::string NameInFull(std::string_view name, std::string_view file);

class SiteLabeller {
 public:
  using Frames = std::span<const uint32_t>;  // Innermost first, and not empty.

  // Labels are interned in `labels`.
  SiteLabeller(const Profile& profile, StringTable& labels);

  // The position of a pool, or of the innermost frame that the user chose, or
  // of the user's innermost method, or else of the first frame that identifies
  // a caller outside a library, or failing that of the one that says most.
  size_t SitePosition(Frames stack) const;

  SiteLabels LabelSite(Frames stack, size_t site);

  // The name of the site's function, for any stack.
  StringId LabelHolder(Frames stack);

  // The native function behind the method that a site called, if it called one.
  StringId LabelNativeCallee(Frames stack, size_t site);

  // Innermost first, without the frames that identify nobody. A pool has none.
  std::vector<StringId> LabelCallers(Frames stack, size_t site);

 private:
  struct Names {
    StringId label = StringTable::kEmpty;
    // Stands for a run of stripped frames, whose offsets would only distract.
    StringId module_label = StringTable::kEmpty;
    StringId file = StringTable::kEmpty;
    uint32_t line = 0;
  };

  const Frame& At(uint32_t id) const { return profile_.frames[id]; }
  FrameRole Role(uint32_t id) const { return profile_.frames[id].role; }
  const Names& NamesOf(uint32_t id) {
    const std::optional<Names>& known = names_[id];
    return known ? *known : FindNames(id);
  }
  const Names& FindNames(uint32_t id);
  Frames WithoutStartUp(Frames stack) const;
  size_t OutOfClassLoader(Frames stack, size_t site) const;
  size_t EndOfLibrary(Frames stack, size_t position) const;
  bool Launches(Frames stack, size_t caller, size_t entry) const;
  size_t OutOfLibraries(Frames stack, size_t position, size_t site) const;
  StringId CalleeOfFunction(Frames inside);
  StringId CalleeOfMethod(Frames inside);
  StringId NativeCalleeOfMethod(Frames inside);

  const Profile& profile_;
  StringTable& labels_;
  std::vector<std::optional<Names>> names_;  // By frame, filled when needed.
  int highest_rank_ = 0;                     // Of any frame in the profile.
};

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_SITE_LABELLER_H_
