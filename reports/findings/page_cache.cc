// Finds that the container is full of cached files.

#include "fmt/format.h"
#include "reports/findings/finders.h"
#include "util/text.h"

namespace heldmem::reports {

std::optional<Finding> FindPageCache(const Facts& facts) {
  const Cgroup cgroup = facts.snapshot.cgroup.value_or(Cgroup());
  if (!facts.FillsContainer(cgroup.page_cache)) return std::nullopt;
  return Finding{
      VerdictKind::kPageCache,
      Cause::kPageCache,
      fmt::format("Page cache: {} of the container's {} is cached files, not "
                  "the program's memory.",
                  FormatSize(cgroup.page_cache), FormatSize(cgroup.usage)),
      "The kernel drops it before it kills anything.",
      "Alert on anonymous memory (container_memory_rss), not on total usage.",
      cgroup.page_cache};
}

}  // namespace heldmem::reports
