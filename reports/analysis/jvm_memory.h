// Tells the JVM's own mappings from the program's, and what they are for.

#ifndef HELDMEM_REPORTS_ANALYSIS_JVM_MEMORY_H_
#define HELDMEM_REPORTS_ANALYSIS_JVM_MEMORY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "reports/analysis/jvm_purpose.h"
#include "reports/analysis/profile.h"

namespace heldmem::reports {

enum class JvmArea {
  kJavaHeap,
  kMetaspace,
  kCodeCache,
  kGc,
  kOther,
  kUnsplit,  // Any but the heap and the code cache: the JVM has no symbols.
  kUnnamed,  // Any at all: nor was it read, or it is not HotSpot.
};

inline constexpr std::array kMainJvmAreas = {
    JvmArea::kJavaHeap, JvmArea::kMetaspace, JvmArea::kCodeCache, JvmArea::kGc};

// In the order of JvmArea.
inline constexpr std::array<JvmNames, 7> kJvmAreas = {{
    {"java_heap", "JVM: Java heap", "The Java heap"},
    {"metaspace", "JVM: metaspace", "The JVM's metaspace"},
    {"code_cache", "JVM: code cache", "The JVM's code cache"},
    {"gc", "JVM: GC", "The JVM's garbage collector"},
    {"other", "JVM: other", "Miscellaneous code in the JVM"},
    {"unsplit", "JVM: metaspace, GC, other", "The JVM, beside its heap,"},
    {"unnamed", "JVM: Java heap and the rest", "The JVM, with its Java heap,"},
}};

inline const JvmNames& NamesOf(JvmArea area) {
  return kJvmAreas[static_cast<size_t>(area)];
}

// For each trace of a profile of mappings; empty where it is not the JVM's.
using JvmAreas = std::vector<std::optional<JvmArea>>;

JvmAreas FindJvmAreas(const Profile& profile, Jvm jvm);

// The JVM's own part of Ledger::mappings.
struct JvmMemory {
  uint64_t total = 0;
  std::array<uint64_t, kJvmAreas.size()> by_area{};

  uint64_t operator[](JvmArea area) const {
    return by_area[static_cast<size_t>(area)];
  }
  uint64_t& operator[](JvmArea area) {
    return by_area[static_cast<size_t>(area)];
  }
  bool IsSplit() const {
    return total > 0 &&
           (*this)[JvmArea::kUnsplit] + (*this)[JvmArea::kUnnamed] == 0;
  }
  // With whatever cannot be told from it.
  uint64_t heap() const {
    return (*this)[JvmArea::kJavaHeap] + (*this)[JvmArea::kUnnamed];
  }
};

JvmMemory MeasureJvmMemory(const Snapshot& snapshot);

// What the kernel counts as tmpfs at `point`, and is the Java heap.
uint64_t HeapInTmpfs(const Snapshot& snapshot, const TimelinePoint& point);

inline uint64_t HeapInTmpfs(const Snapshot& snapshot) {
  return snapshot.timeline.empty()
             ? 0
             : HeapInTmpfs(snapshot, snapshot.timeline.back());
}

// Unlike the heap and the code cache, metaspace has no limit by default.
inline uint64_t UnusualMetaspace(const JvmMemory& jvm) {
  constexpr uint64_t kUsual = 256 << 20;
  return jvm[JvmArea::kMetaspace] > kUsual ? jvm[JvmArea::kMetaspace] : 0;
}

// Those that are no runtime's own.
inline uint64_t OtherMappings(const Ledger& ledger, const JvmMemory& jvm) {
  return ledger.mappings - RuntimeHeapBytes(ledger) - jvm.total;
}

// Mappings and stacks, less what a runtime has in the ordinary course of
// things.
inline uint64_t BytesOutsideMalloc(const Ledger& ledger, const JvmMemory& jvm) {
  return OtherMappings(ledger, jvm) + UnusualMetaspace(jvm) + ledger.stacks;
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_JVM_MEMORY_H_
