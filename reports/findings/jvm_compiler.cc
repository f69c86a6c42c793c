// Finds that the JVM's compiler takes much memory. One compilation can fill its
// arenas without bound, and no flag about the heap or the code cache helps.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/interval.h"
#include "reports/findings/finders.h"
#include "reports/findings/leakers.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

std::optional<Finding> LargeCompiler(const Facts& facts) {
  const auto holder = std::ranges::find(
      facts.holders.all, JvmPurpose::kCompiler, &Holder::jvm_purpose);
  const uint64_t resident = ResidentBytes(facts.snapshot).value_or(0);
  const uint64_t least =
      facts.IsNearLimit() ? 2 * facts.least_bytes() : 4 * facts.least_bytes();
  if (holder == facts.holders.all.end() ||
      holder->held.bytes < std::max(least, resident / 5)) {
    return std::nullopt;
  }
  const Estimate held = EstimateIn(facts.snapshot, View::kHeld, holder->held);
  Finding finding = {VerdictKind::kOutsideMalloc, Cause::kJvmCompiler,
                     fmt::format("The JVM's compiler holds {}, of {} resident.",
                                 SizeWithMargin(held), FormatSize(resident))};
  finding.bytes = held.bytes;
  NameAfter(Describe(facts.holders, *holder), finding);
  return finding;
}

}  // namespace

std::optional<Finding> FindJvmCompiler(const Facts& facts) {
  const std::optional<Suspect> leaker = FindLeaker(facts, Cause::kJvmCompiler);
  std::optional<Finding> finding =
      leaker ? Leak(facts, Cause::kJvmCompiler, *leaker) : LargeCompiler(facts);
  if (!finding) return std::nullopt;
  finding->evidence =
      "Its arenas are freed only some seconds after a compilation ends.";
  finding->next_step =
      "`jcmd PID Compiler.queue` names the methods being compiled. Leave one "
      "out with -XX:CompileCommand=exclude,CLASS::METHOD, or from JDK 22 bound "
      "them all with -XX:CompileCommand=MemLimit,*.*,64m.";
  return finding;
}

}  // namespace heldmem::reports
