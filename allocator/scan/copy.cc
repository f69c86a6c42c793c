#include "allocator/scan/copy.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <algorithm>
#include <optional>

#include "allocator/memory/status.h"
#include "allocator/profile/sampler.h"
#include "allocator/profile/tracking.h"
#include "allocator/scan/fault_guard.h"
#include "allocator/scan/heap_layout.h"
#include "allocator/scan/loaded_data.h"
#include "allocator/scan/marker.h"
#include "allocator/scan/retainers.h"
#include "allocator/scan/trails.h"
#include "allocator/threads/own_threads.h"
#include "base/side_stack.h"
#include "schema/request.h"

namespace heldmem {
namespace {

using schema::RootKind;

constexpr std::string_view kCopyOutOfMemory = "the copy ran out of memory";

// The first root that leads to a block is said to hold it, so those with the
// most telling names come first.
class RootWalk {
 public:
  RootWalk(const Copied& process, HeapLayout& layout, Trails& trails,
           Marker& marker)
      : process_(process), layout_(layout), trails_(trails), marker_(marker) {}

  bool Run(const OutsideRoots& outside) {
    Begin(RootKind::kGlobalRoot);
    ForEachLoaded([&](const link_map& object, const ElfLayout& elf) {
      for (const auto& [range, flags] : elf.segments) {
        if ((flags & PF_W) != 0) {
          MarkOnce({object.l_addr + range.start, object.l_addr + range.end});
        }
      }
    });
    const StaticThreadLocals programs(*MainObject());
    for (uint32_t i = 0; i < process_.threads.size(); ++i) {
      const StillThread& thread = process_.threads[i];
      Begin(RootKind::kThreadRoot, i);
      MarkWritten(programs.Of(thread.thread_pointer));
      MarkOnce(layout_.StackOf(thread));
      for (const AddressRange registers : thread.registers) {
        marker_.MarkFrom(registers);
      }
      const auto signal_stack =
          reinterpret_cast<uintptr_t>(&thread.signal_stack);
      marker_.MarkFrom({signal_stack, signal_stack + sizeof signal_stack});
    }
    layout_.no_roots().Sort();
    Begin(RootKind::kMappingRoot);
    MarkWritten({0, UINT64_MAX});
    for (const auto& [kind, words] : outside.saved()) {
      Begin(kind);
      marker_.MarkFrom(words);
    }
    marker_.Finish();
    return !marker_.out_of_memory() && !layout_.out_of_memory();
  }

 private:
  void Begin(RootKind kind, uint32_t thread = 0) {
    marker_.Finish();
    trails_.BeginRoot(kind, thread);
  }

  void MarkWritten(AddressRange range) {
    const StableVector<Region>& regions = process_.regions;
    uint32_t first = 0;
    for (uint32_t step = 1U << 30; step > 0; step /= 2) {
      if (first + step < regions.size() &&
          regions[first + step].range.start <= range.start) {
        first += step;
      }
    }
    for (uint32_t i = first;
         i < regions.size() && regions[i].range.start < range.end; ++i) {
      layout_.no_roots().ForEachGap(
          range.Within(regions[i].range), [&](AddressRange gap) {
            ForEachWrittenRun(regions[i], gap,
                              [&](AddressRange run) { marker_.MarkFrom(run); });
          });
    }
  }

  void MarkOnce(AddressRange range) {
    MarkWritten(range);
    layout_.AddHeap(range);
  }

  const Copied& process_;
  HeapLayout& layout_;
  Trails& trails_;
  Marker& marker_;
};

// What is not marked by now is lost. This finds which lost block leads to
// which.
void FollowLost(std::span<const ScannedSample> samples, const BlockMap& blocks,
                Trails& trails, Marker& marker) {
  trails.BeginRoot(RootKind::kLostRoot);
  for (size_t i = 0; i < samples.size(); ++i) {
    const uintptr_t block = samples[i].block;
    if (block == 0 || blocks.FindUnmarked(block) == 0) continue;
    const uintptr_t vtable = trails.ways()[i].vtable = trails.VtableOf(block);
    marker.MarkFromBlock(block, trails.Extend(0, samples[i].stack, vtable));
  }
}

bool CollectSamples(const CopyOrder& order, MappedArray<ScannedSample>& storage,
                    size_t& count) {
  HeapProfile::Extent extent = order.extent;
  extent.stacks_end = UINT32_MAX;
  return storage.Reset(extent.blocks_end) &&
         heap_profile.ForEachHeldBlock(extent, [&](const LiveBlock& block) {
           if (block.state == LiveBlock::State::kSampled) {
             storage[count++] = {block.address,
                                 block.size,
                                 block.scale,
                                 block.stack,
                                 block.source,
                                 block.born_millis >= order.first_millis &&
                                     block.born_millis <= order.last_millis};
           }
           return true;
         }) == 0;
}

std::string_view ScanCopy(const CopyOrder& order) {
  const uint64_t swapped = ReadOwnStatus().swapped;
  // Read before anything more is mapped, so that all of it is still there
  // later.
  StableVector<Region> regions;
  if (!ReadRegions(File::Open(ProcPath("smaps").c_str()), regions)) {
    return "the copy cannot read its mappings";
  }
  for (uint32_t i = 0; i < regions.size(); ++i) {
    const Region& region = regions[i];
    if (!region.accessible && region.is_private &&
        region.anonymous + region.swapped > 0) {
      Syscall(SYS_mprotect, region.range.start, region.range.size(), PROT_READ);
    }
  }
  const Copied process = {regions, order.threads, order.java_heap,
                          order.findings};
  MappedArray<ScannedSample> storage;
  size_t count = 0;
  if (!CollectSamples(order, storage, count)) return kCopyOutOfMemory;
  if (heap_profile.losses().frees > 0) {
    return "some calls of free could not be recorded";
  }
  const std::span<ScannedSample> samples = storage.span().first(count);

  std::optional<HeapLayout> layout(std::in_place, process);
  if (!layout->Build(samples, /*asks_allocator=*/true)) {
    layout.emplace(process).Build(samples, false);
  }
  Trails trails(process, layout->blocks(), samples);
  Marker marker(layout->blocks(), trails);
  if (layout->out_of_memory() || trails.out_of_memory() ||
      !RootWalk(process, *layout, trails, marker).Run(order.outside)) {
    return kCopyOutOfMemory;
  }
  FollowLost(samples, layout->blocks(), trails, marker);
  if (ReadOwnStatus().swapped > swapped) {
    return "memory was swapped out meanwhile";
  }
  order.findings.lacks_bounds = !layout->has_bounds();
  return ListRetainers(process, samples, trails) ? "" : kCopyOutOfMemory;
}

// With a thread's control block, it can call the allocator.
void BecomeThreadOf(const CopyOrder& order) {
  uintptr_t chosen = order.threads[0].thread_pointer;
  for (uint32_t i = 0; i < order.threads.size(); ++i) {
    if (order.threads[i].is_main) chosen = order.threads[i].thread_pointer;
  }
  cpu::AdoptThreadPointer(chosen);
}

// Not inlined, so that it reads the thread pointer afresh.
[[gnu::noinline]] void ScanAsProgramThread(const CopyOrder& order) {
  ForbidOwnThreads();
  const SamplingPause pause;
  order.findings.problem.Append(ScanCopy(order));
  order.findings.is_whole = order.findings.problem.empty();
}

}  // namespace

void RunCopy(const CopyOrder& order) {
  Syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
  Syscall(SYS_prctl, PR_SET_NAME, "heldmem-scan");
  // So that the command does not take it for a process that answers.
  const cpu::KernelAction by_default = {};
  Syscall(SYS_rt_sigaction, request::kRequestSignal, &by_default, nullptr,
          sizeof by_default.mask);
  CatchFaults();
  if (File::Open("/proc/self/oom_score_adj", O_WRONLY).Write("1000") != 0 &&
      order.must_be_victim) {
    order.findings.problem.Append(
        "memory is short, and the copy cannot offer itself to the OOM killer");
  } else if (Syscall(SYS_getppid) == order.parent) {
    BecomeThreadOf(order);
    SideStack(1 << 20).Call([&] { ScanAsProgramThread(order); });
  }
  Syscall(SYS_exit_group, 0);
  __builtin_unreachable();
}

}  // namespace heldmem
