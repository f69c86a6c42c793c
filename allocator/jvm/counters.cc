#include "allocator/jvm/counters.h"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include "allocator/jvm/heap_sizes.h"
#include "allocator/jvm/vm_memory.h"
#include "base/clock.h"
#include "base/fork.h"
#include "base/text.h"
#include "unwind/java/jvm.h"

namespace heldmem {
namespace {

using JvmCounters = schema::JvmCounters<schema::Borrowed>;

// Calls visit(name, value) for the numbers that jstat shows. They are in the
// JVM's memory whether it shares them or not, unless -XX:-UsePerfData is set.
template <typename Visit>
void ForEachPerfCounter(const VmMemory& vm, Visit visit) {
  // Tools of every JDK read each other's, so the format is fixed.
  struct Header {
    uint32_t size, name_offset, elements, traits, value_offset;
  };
  const Word start = vm.Static({"PerfMemory"}, {"_prologue"});
  const auto prologue = [&](const char* field) {
    return vm.Field<uint32_t>(start, {"PerfDataPrologue"}, {field}).value_or(0);
  };
  constexpr uint32_t kMostCounters = 4096;
  uint64_t entry = start.value_or(0) + prologue("entry_offset");
  constexpr size_t kLongestNumber = 128;
  char buffer[4096];
  std::string_view ahead;  // What has been read from `entry` on.
  for (uint32_t left = std::min(prologue("num_entries"), kMostCounters);
       left > 0; --left) {
    if (ahead.size() < kLongestNumber) ahead = vm.Bytes(entry, buffer);
    const std::string_view bytes = Prefix(ahead, kLongestNumber);
    Header header;
    if (bytes.size() < sizeof header) return;
    memcpy(&header, bytes.data(), sizeof header);
    entry += header.size;
    ahead.remove_prefix(std::min<size_t>(header.size, ahead.size()));
    uint64_t value;
    if (header.elements != 0 || header.name_offset >= header.value_offset ||
        header.value_offset + sizeof value > bytes.size()) {
      continue;
    }
    memcpy(&value, bytes.data() + header.value_offset, sizeof value);
    std::string_view rest = Prefix(bytes, header.value_offset);
    rest.remove_prefix(header.name_offset);
    visit(TakeField(rest, {"\0", 1}), value);
  }
}

// Returns whether it has times for the collections. `origin_nanos` is the
// process's uptime when the JVM's clock started.
bool ReadPerfCounters(const VmMemory& vm, uint64_t origin_nanos,
                      JvmCounters& counters) {
  bool has_times = false;
  ForEachPerfCounter(vm, [&](std::string_view name, uint64_t value) {
    if (name == "sun.gc.metaspace.used") counters.metaspace_used = value;
    if (name == "sun.gc.metaspace.capacity") {
      counters.metaspace_committed = value;
    }
    if (name.starts_with("java.cls.") && name.ends_with("oadedClasses")) {
      const bool unloaded = name.ends_with("nloadedClasses");
      counters.classes = static_cast<uint32_t>(counters.classes.value_or(0) +
                                               (unloaded ? -value : value));
    }
    if (!name.starts_with("sun.gc.collector.") ||
        !(name.ends_with("lastEntryTime") || name.ends_with("lastExitTime"))) {
      return;
    }
    has_times = true;
    if (value == 0) return;
    // It may have come before we were attached.
    const Word millis =
        std::max<int64_t>(static_cast<int64_t>(origin_nanos + value), 0) /
        kNanosPerMilli;
    const auto raise = [&](Word& last) { last = std::max(last, millis); };
    raise(counters.last_collection_millis);
    // The first collector is the young generation's.
    if (!name.starts_with("sun.gc.collector.0.")) {
      raise(counters.last_whole_collection_millis);
    }
  });
  return has_times;
}

// Calls visit(node) along a linked list. False if it did not get to the end.
template <typename Visit>
bool ForEachNode(const VmMemory& vm, Word node, Word link, WorkBudget& budget,
                 Visit visit) {
  for (; node > 0; node = vm.Read(Plus(node, link))) {
    if (!budget.Allows() || !visit(node)) return false;
  }
  return node.has_value();
}

void CountLoadersAndClasses(const VmMemory& vm, WorkBudget& budget,
                            JvmCounters& counters) {
  const VmMemory::Names type = {"ClassLoaderData"};
  const Word head = vm.Static({"ClassLoaderDataGraph"}, {"_head"});
  const Word next = vm.Offset(type, {"_next"});
  // A hidden class, such as a lambda's, has a node that is no loader.
  Word hidden = vm.Offset(type, {"_has_class_mirror_holder",
                                 "_is_unsafe_anonymous", "_is_anonymous"});
  constexpr uint64_t kNextInJdk8 = 72, kHiddenInJdk8 = 34;
  if (!hidden && next == kNextInJdk8) hidden = kHiddenInJdk8;
  uint32_t loaders = 0;
  if (!hidden || !ForEachNode(vm, head, next, budget, [&](Word node) {
        loaders += vm.Read<uint8_t>(Plus(node, hidden)) == 0;
        return true;
      })) {
    return;
  }
  counters.loaders = loaders;
  if (counters.classes) return;

  const Word first = vm.Offset(type, {"_klasses"});
  const Word link = vm.Offset({"Klass"}, {"_next_link"});
  const Word layout = vm.Offset({"Klass"}, {"_layout_helper"});
  uint32_t classes = 0;
  const auto count = [&](Word klass) {
    classes += vm.Read<int32_t>(Plus(klass, layout)) > 0;  // Not an array's.
    return true;
  };
  if (ForEachNode(vm, head, next, budget, [&](Word node) {
        return ForEachNode(vm, vm.Read(Plus(node, first)), link, budget, count);
      })) {
    counters.classes = classes;
  }
}

void ReadCodeCache(const VmMemory& vm, std::span<const uintptr_t> heaps,
                   JvmCounters& counters) {
  // The tables end with the size of a segment. How much follows it tells which
  // of two layouts this is.
  struct Tail {
    uint64_t size;
    Word next_segment = {}, free_segments = {}, overflows = {};
  };
  const Word start = vm.Offset({"CodeHeap"}, {"_log2_segment_size"});
  Tail tail = {0};
  for (const Tail& known : {Tail{32, 8, 24}, Tail{88, 8, 32, 80}}) {
    if (Minus(vm.SizeOf({"CodeHeap"}), start) == known.size) tail = known;
  }
  Word used = 0, overflows = 0;
  for (const uintptr_t heap : heaps) {
    const Word space = vm.Address(heap, {"CodeHeap"}, {"_memory"});
    counters.code_cache_committed +=
        Minus(vm.Field(space, {"VirtualSpace"}, {"_high"}),
              vm.Field(space, {"VirtualSpace"}, {"_low"}))
            .value_or(0);
    const Word base = Plus(heap, start);
    const Word segments = Minus(vm.Read(Plus(base, tail.next_segment)),
                                vm.Read(Plus(base, tail.free_segments)));
    const uint32_t bits = vm.Read<uint32_t>(base).value_or(0) % 32;
    used = segments ? Plus(used, *segments << bits) : Word();
    overflows = Plus(overflows, vm.Read<uint32_t>(Plus(base, tail.overflows)));
  }
  if (used <= counters.code_cache_committed) counters.code_cache_used = used;
  if (overflows) counters.code_cache_overflows = *overflows;
}

}  // namespace

// G1 frees old objects only in the collections that follow a whole one.
void JvmCounterReader::FollowTrough(JvmCounters& counters, bool is_set_late) {
  const Word left = counters.heap_after_collection;
  if (!left || !counters.last_whole_collection_millis) return;
  const bool is_last =
      counters.last_collection_millis == counters.last_whole_collection_millis;
  if (trough_millis_ != counters.last_whole_collection_millis ||
      left < trough_ || (is_set_late && is_last)) {
    trough_ = left;
    trough_millis_ = counters.last_whole_collection_millis;
  }
  counters.heap_after_whole_collection = trough_;
}

void JvmCounterReader::AddTo(schema::TimelinePoint<schema::Borrowed>& point,
                             WorkBudget& budget) {
  const std::optional<CreatedJvm> jvm = ThisJvm();
  if (!jvm || jvm->layout == nullptr) return;
  const VmMemory vm(*jvm->libjvm);
  const VmMemory::Names type = {"CollectedHeap"};
  // The count of those of the whole heap comes next.
  const Word count = vm.Address(vm.Heap(), type, {"_total_collections"});
  const std::optional<uint32_t> collections = vm.Read<uint32_t>(count);
  if (!collections) return;

  const HeapSizes heap = ReadHeapSizes(vm);
  // Objects are in two places while they are being moved.
  const bool is_moving =
      vm.Field<uint8_t>(vm.Heap(), type,
                        {"_is_stw_gc_active", "_is_gc_active"}) != 0 ||
      vm.Read<uint32_t>(count) != collections;
  if (const uint64_t left = heap.after_collection.value_or(0);
      heap.is_uncounted &&
      std::exchange(last_left_, left).value_or(left) != left) {
    ++collections_seen_;
  }
  JvmCounters& counters = point.jvm.emplace(
      JvmCounters{.collections = std::max(*collections, collections_seen_),
                  .heap_committed = heap.committed});
  if (!is_moving) {
    counters.heap_used = heap.used;
    if (counters.collections > 0) {
      counters.heap_after_collection = heap.after_collection;
    }
  }
  if (heap.is_mapped_again && heap.committed) {
    point.shared = std::min(point.shared,
                            *heap.committed + point.shared_files.value_or(0));
  }

  const uint64_t origin =
      jvm->created_nanos - ThisProcessStart().monotonic_nanos;
  if (!ReadPerfCounters(vm, origin, counters)) {
    counters.last_collection_millis =
        any_collection_.See(counters.collections, point.uptime_millis);
    counters.last_whole_collection_millis = whole_collection_.See(
        std::max(vm.Read<uint32_t>(Plus(count, sizeof(uint32_t))).value_or(0),
                 collections_seen_),
        point.uptime_millis);
  }
  FollowTrough(counters, heap.is_set_late);
  ReadCodeCache(vm, jvm->layout->code.heaps, counters);
  CountLoadersAndClasses(vm, budget, counters);
}

}  // namespace heldmem
