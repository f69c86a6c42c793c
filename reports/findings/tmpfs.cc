// Finds that the container is full of tmpfs or shared memory.

#include "fmt/format.h"
#include "reports/findings/finders.h"
#include "util/text.h"

namespace heldmem::reports {

std::optional<Finding> FindTmpfs(const Facts& facts) {
  if (!FillsContainer(facts, &Cgroup::tmpfs)) return std::nullopt;
  const Cgroup& cgroup = *facts.snapshot.cgroup;
  return Finding{
      VerdictKind::kOutsideMalloc,
      fmt::format("Outside malloc: {} of the container's {} is tmpfs or "
                  "shared memory.",
                  FormatSize(cgroup.tmpfs), FormatSize(cgroup.usage)),
      "It counts against the limit, and the kernel cannot drop it.",
      "Look for files in /dev/shm and in memory-backed volumes."};
}

}  // namespace heldmem::reports
