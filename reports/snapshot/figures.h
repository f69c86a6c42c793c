// What a snapshot says of its process as a whole: the structs that are
// generated from schema/snapshot.proto, owning their texts and lists.

#ifndef HELDMEM_REPORTS_SNAPSHOT_FIGURES_H_
#define HELDMEM_REPORTS_SNAPSHOT_FIGURES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>
#include "schema/figures.h"
#include "schema/reason.h"

namespace heldmem::reports {

struct Owned {
  using Text = std::string;
  template <typename Element>
  using List = std::vector<Element>;
};

using ProcessFigures = schema::Figures<Owned>;
using ProcessInfo = schema::Process<Owned>;
using AllocatorInfo = schema::Allocator<Owned>;
using SamplingInfo = schema::Sampling<Owned>;
using Arena = schema::Arena<Owned>;
using Ledger = schema::Ledger<Owned>;
using Cgroup = schema::Cgroup<Owned>;
using TimelinePoint = schema::TimelinePoint<Owned>;
using JvmFlags = schema::JvmFlags<Owned>;
using JvmCounters = schema::JvmCounters<Owned>;
using Holding = schema::Holding<Owned>;
using ScanInfo = schema::Scan<Owned>;
using Retainer = schema::Retainer<Owned>;
using ScanOutcome = schema::ScanOutcome;
using RootKind = schema::RootKind;
using ResourceKind = schema::ResourceKind;
using BlockKind = schema::BlockKind;
using Python = schema::Python;
using ClassOrigin = schema::ClassOrigin;
using FrameKind = schema::FrameKind;
using Jvm = schema::Jvm;
using JvmCollector = schema::JvmCollector;
using Reason = schema::Reason;

// What tells one process from every other.
inline auto KeyOf(const ProcessInfo& process) {
  return std::tuple(process.program, process.pid, process.start_millis);
}

// Nothing for a reason from a newer writer, or for a sum of different ones.
inline std::optional<Reason> ReasonOf(const ProcessInfo& process) {
  return schema::ParseReason(process.reason);
}

// Whether the figures are those of several processes.
inline bool IsSum(const ProcessInfo& process) { return process.instances > 1; }

// Whether a scan says what is lost.
inline bool HasProof(const ProcessFigures& figures) {
  return figures.scan && figures.scan->outcome == ScanOutcome::kProved;
}

inline bool IsOfLost(const Retainer& retainer) {
  return retainer.root == RootKind::kNoRoot ||
         retainer.root == RootKind::kLostRoot;
}

// Calls `visit` with each position of a stack that `figures` has.
template <typename Visit>
void ForEachStackPosition(ProcessFigures& figures, Visit visit) {
  const auto visit_any = [&](std::optional<uint32_t>& sample) {
    if (sample) visit(*sample);
  };
  for (Holding& holding : figures.holdings) visit_any(holding.sample);
  for (Retainer& retainer : figures.retainers) {
    visit(retainer.sample);
    visit_any(retainer.root_sample);
    for (auto& link : retainer.links) visit_any(link.sample);
  }
}

// In a snapshot that has been read, this is `ledger.total`.
inline uint64_t SumOfParts(const Ledger& ledger) {
  return ledger.malloc_in_use + ledger.malloc_free + ledger.mappings +
         ledger.stacks + ledger.files + ledger.profiler + ledger.unexplained;
}

// Parts of `ledger.mappings`.
inline uint64_t PythonArenaBytes(const Ledger& ledger) {
  return ledger.python_in_use + ledger.python_free;
}
inline uint64_t RuntimeHeapBytes(const Ledger& ledger) {
  return PythonArenaBytes(ledger) + ledger.go_heap;
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_FIGURES_H_
