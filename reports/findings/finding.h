// One thing that is wrong with a process's memory, or that may be.

#ifndef HELDMEM_REPORTS_FINDINGS_FINDING_H_
#define HELDMEM_REPORTS_FINDINGS_FINDING_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/analysis/growth.h"
#include "util/text.h"

namespace heldmem::reports {

enum class VerdictKind {
  kLeak,
  kRetention,
  kOutsideMalloc,
  kPageCache,
  kSteady,
  kUnknown
};

// Which memory is meant.
enum class Cause {
  kNone,
  kMalloc,
  kPythonObjects,
  kGoHeap,
  kPool,
  kMappings,
  kMappingCount,
  kThreads,
  kSharedMemory,
  kMetaspace,
  kCodeCache,
  kJvmCompiler,
  kKernel,
  kSockets,
  kZombies,
  kProcesses,
  kUnattributed,
  kArenas,
  kFragmentation,
  kMmapThreshold,
  kLazyFree,
  kHugePages,
  kAwaitingGc,
  kJavaHeap,
  kCopyOnWrite,
  kPageCache,
  kTooEarly,
  kAtLimit,
  kFiguresMissing,
};

// Scripts and alerts depend on these names.
inline std::string_view NameOf(VerdictKind kind) {
  constexpr std::array<std::string_view, 6> kNames = {
      "leak", "retention", "outside_malloc", "page_cache", "steady", "unknown"};
  return kNames[static_cast<size_t>(kind)];
}

inline std::string_view NameOf(Cause cause) {
  constexpr std::string_view kNames[] = {
      "none",           "malloc",     "python_objects", "go_heap",
      "pool",           "mappings",   "mapping_count",  "threads",
      "shared_memory",  "metaspace",  "code_cache",     "jvm_compiler",
      "kernel",         "sockets",    "zombies",        "processes",
      "unattributed",   "arenas",     "fragmentation",  "mmap_threshold",
      "lazy_free",      "huge_pages", "awaiting_gc",    "java_heap",
      "copy_on_write",  "page_cache", "too_early",      "at_limit",
      "figures_missing"};
  static_assert(std::size(kNames) ==
                static_cast<size_t>(Cause::kFiguresMissing) + 1);
  return kNames[static_cast<size_t>(cause)];
}

// The texts are whole sentences. They and the names are not yet printable.
struct Finding {
  VerdictKind kind = VerdictKind::kUnknown;
  Cause cause = Cause::kFiguresMissing;
  std::string text;
  std::string evidence = {};   // May be empty.
  std::string next_step = {};  // Likewise.
  uint64_t bytes = 0;
  // The code that did it, if that is known. Innermost first.
  std::string name = {};
  std::vector<std::string> frames = {};
  Confidence confidence = Confidence::kHigh;
  std::string file = {};
  uint32_t line = 0;

  // For a leak: how fast, and when a limit will be reached at that rate.
  double bytes_per_milli = 0;
  std::optional<uint64_t> millis_to_limit = {};

  // What a scan has found most of its blocks to be.
  enum class Proof { kNone, kLost, kReachable };
  Proof proof = Proof::kNone;

  // In a service: the processes that it is about.
  std::vector<uint32_t> pids = {};

  bool IsProblem() const {
    return kind != VerdictKind::kSteady && kind != VerdictKind::kUnknown;
  }
};

// Those that are not empty, as one text.
inline std::string Sentences(std::vector<std::string> sentences) {
  std::erase(sentences, "");
  return Join(sentences, " ");
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_FINDING_H_
