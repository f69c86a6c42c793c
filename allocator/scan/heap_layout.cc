#include "allocator/scan/heap_layout.h"

#include <algorithm>

#include "allocator/backend/backend.h"
#include "allocator/backend/glibc_arenas.h"
#include "allocator/backend/glibc_blocks.h"
#include "allocator/memory/unlisted.h"
#include "allocator/profile/tracking.h"
#include "allocator/scan/fault_guard.h"
#include "allocator/scan/loaded_data.h"
#include "platform/libc.h"
#include "platform/loader/control_block.h"
#include "platform/loader/launch.h"
#include "platform/loader/loaded_object.h"

namespace heldmem {
namespace {

bool IsGlibc() { return ThisBackend().name == "glibc"; }

bool IsBackends(const ScannedSample& sample) {
  return sample.source == BlockSource::kBackend ||
         sample.source == BlockSource::kPython;
}

// The pieces come in order within one heap or block, so each is listed once.
class UnlistedTaker final : public UnlistedMemory::Receiver {
 public:
  UnlistedTaker(BlockSink* glibc, StableVector<AddressRange>& stacks,
                RangeSet& older)
      : glibc_(glibc), stacks_(stacks), older_(older) {}

  void AddUnlisted(const Unlisted& piece) override {
    using Kind = Unlisted::Kind;
    if (piece.kind == Kind::kStack && piece.is_bounded) {
      static_cast<void>(stacks_.Append(piece.range));
    }
    if (piece.kind != Kind::kStack && ThisLaunch().is_attached) {
      static_cast<void>(older_.Add(piece.range));
    }
    if (glibc_ == nullptr || last_.Contains(piece.range.start)) return;
    if (piece.kind == Kind::kDirectBlock) {
      last_ = ListGlibcDirectBlock(piece.range.start, *glibc_);
    }
    if (piece.kind != Kind::kHeap ||
        GlibcMainHeap().Contains(piece.range.start)) {
      return;
    }
    last_ = piece.range.start % kSmallestGlibcHeap == 0
                ? GlibcHeapAt(piece.range.start)
                : AddressRange();
    has_all_ &= ListGlibcHeap(last_, *glibc_);
  }

  bool has_all() const { return has_all_; }

 private:
  BlockSink* glibc_;
  StableVector<AddressRange>& stacks_;
  RangeSet& older_;
  AddressRange last_;
  bool has_all_ = true;
};

// A coroutine's stack may lie inside the thread's, above frames that wait.
bool RunsInContext(AddressRange in_use) {
  const std::span words(
      reinterpret_cast<const uintptr_t*>(in_use.start & ~uintptr_t{7}),
      in_use.size() / 8);
  const uintptr_t address = ThisLibc().context_return_address();
  return address != 0 && std::ranges::count(words, address) > 0;
}

}  // namespace

void HeapLayout::AddBlock(AddressRange block) {
  out_of_memory_ |= !blocks_.Add(block);
  if (++block_count_ % 4096 == 0) ++process_.findings.heartbeat;
}

bool HeapLayout::Try(void (*function)(void*), void* argument) {
  ++process_.findings.heartbeat;
  return CallDespiteFault(function, argument);
}

void HeapLayout::DivideUnlisted(bool takes_glibc) {
  Residency residency;
  RangeSet listed;
  const auto add = [&](AddressRange range) {
    return !(out_of_memory_ |= !listed.Add(range));
  };
  heap_profile.ForEachMapping([&](const DirectMapping& mapping) {
    return IsStackThatLibcMapped(mapping.range, residency) ||
           add(mapping.range);
  });
  ForEachLoaded([&](const link_map& object, const ElfLayout& layout) {
    add({PageStart(object.l_addr + layout.extent.start),
         RoundUpToPage(object.l_addr + layout.extent.end)});
  });
  ForEachOwnMapping(
      [](AddressRange range, void* adder) {
        (*static_cast<decltype(add)*>(adder))(range);
      },
      const_cast<void*>(static_cast<const void*>(&add)));
  listed.Sort();

  UnlistedTaker taker(takes_glibc ? this : nullptr, stacks_, older_);
  UnlistedMemory unlisted(residency, 0, taker);
  const StableVector<Region>& regions = process_.regions;
  uintptr_t reach = 0;
  for (uint32_t i = 0; i < regions.size(); ++i) {
    const Region& region = regions[i];
    if (region.kind == Region::Kind::kMainStack) {
      out_of_memory_ |= !stacks_.Append(region.range);
    }
    if (region.kind != Region::Kind::kAnonymous || region.resident == 0) {
      continue;
    }
    if (reach < region.range.end) reach = ReachOf(regions, i);
    unlisted.AllowFor(region.resident);
    listed.ForEachGap(region.range, [&](AddressRange gap) {
      unlisted.Divide(gap, gap.end == region.range.end ? reach : gap.end);
    });
  }
  older_.Sort();
  if (!takes_glibc) return;
  has_bounds_ =
      (GlibcMainHeap().empty() ||
       ListGlibcHeap({GlibcMainHeap().start, ThisLibc().program_break()},
                     *this)) &&
      taker.has_all();
  AddHeap(GlibcMainArena(*ThisBackend().object));

  const auto take = [](uintptr_t block, void* map) {
    const bool is_block =
        block != 0 && static_cast<BlockMap*>(map)->FindUnmarked(block) == block;
    if (is_block) static_cast<BlockMap*>(map)->Mark(block);
    return is_block;
  };
  const StaticThreadLocals libc(*ThisBackend().object);
  for (uint32_t i = 0; i < process_.threads.size(); ++i) {
    const AddressRange locals = libc.Of(process_.threads[i].thread_pointer);
    for (uintptr_t word :
         std::span(reinterpret_cast<const uintptr_t*>(locals.start),
                   locals.size() / 8)) {
      if (word != 0 && blocks_.FindUnmarked(word) == word) {
        ListGlibcCache(word, take, &blocks_);
      }
    }
  }
}

void HeapLayout::SkipData(const link_map& object) {
  if (const std::optional<ElfLayout> layout = ReadLoadedLayout(object)) {
    AddHeap({object.l_addr + layout->extent.start,
             object.l_addr + layout->extent.end});
  }
  const StaticThreadLocals locals(object);
  for (uint32_t i = 0; i < process_.threads.size(); ++i) {
    AddHeap(locals.Of(process_.threads[i].thread_pointer));
  }
}

// The main thread's control block lies elsewhere.
AddressRange HeapLayout::StackOf(const StillThread& thread) const {
  AddressRange main;
  for (uint32_t i = 0; i < stacks_.size(); ++i) {
    if (stacks_[i].Contains(thread.thread_pointer)) return stacks_[i];
    if (stacks_[i].Contains(ThisLibc().main_stack_top())) main = stacks_[i];
  }
  return thread.is_main ? main : AddressRange();
}

void HeapLayout::SkipUnusedStacks() {
  RangeSet owned;
  for (uint32_t i = 0; i < process_.threads.size(); ++i) {
    const StillThread& thread = process_.threads[i];
    const AddressRange stack = StackOf(thread);
    out_of_memory_ |= !owned.Add(stack);
    if (stack.Contains(thread.stack_in_use) &&
        !RunsInContext({thread.stack_in_use, stack.end})) {
      AddHeap({stack.start, thread.stack_in_use});
    }
  }
  owned.Sort();
  // Of a thread that has ended, libc keeps the control block, with its result.
  Residency residency;
  for (uint32_t i = 0; i < stacks_.size(); ++i) {
    if (owned.Meets(stacks_[i])) continue;
    if (const auto stack = StackEndingAt(stacks_[i].end, residency)) {
      AddHeap({stacks_[i].start, stack->control_block});
      AddHeap(LocalsAbove(stack->control_block, stacks_[i].end));
    }
  }
}

bool HeapLayout::Fits(const ScannedSample& sample) const {
  const uintptr_t block = blocks_.FindUnmarked(sample.block);
  return block != 0 &&
         block == blocks_.FindUnmarked(sample.block +
                                       std::max<uint64_t>(sample.size, 1) - 1);
}

void HeapLayout::Place(ScannedSample& sample) {
  const AddressRange own = {
      sample.block,
      sample.block + (std::max<uint64_t>(sample.size, 1) + 7) / 8 * 8};
  if (!no_roots_.Meets(own) && own.start % 8 == 0) {
    AddBlock(own);
    return AddHeap(own);
  }
  // It was freed behind our back, or a second allocator has it in a block.
  sample.block = IsBackends(sample) && Fits(sample)
                     ? blocks_.FindUnmarked(sample.block)
                     : 0;
}

void HeapLayout::NoteTouchedPages() {
  for (uint32_t i = 0; i < process_.regions.size(); ++i) {
    const AddressRange range =
        process_.regions[i].range.Within(blocks_.bounds());
    for (uintptr_t at = range.start; at < range.end;
         at = (at | (BlockMap::kLeafSpan - 1)) + 1) {
      if (!blocks_.MayHaveBlocks(at)) continue;
      ForEachWrittenRun(
          process_.regions[i], {at, (at | (BlockMap::kLeafSpan - 1)) + 1},
          [&](AddressRange run) {
            for (uintptr_t page = run.start / BlockMap::kPage * BlockMap::kPage;
                 page < run.end; page += BlockMap::kPage) {
              blocks_.SetFlag(page, BlockMap::kTouched);
            }
          });
    }
  }
}

bool HeapLayout::Build(std::span<ScannedSample> samples, bool asks_allocator) {
  DivideUnlisted(IsGlibc());
  const auto list_blocks = ThisBackend().controls.list_blocks;
  if (asks_allocator && list_blocks != nullptr) {
    has_bounds_ = list_blocks(*this);
    no_roots_.Sort();
    if (std::ranges::any_of(samples, [&](const ScannedSample& sample) {
          return IsBackends(sample) && !Fits(sample) &&
                 no_roots_.Meets({sample.block, sample.block + 1});
        })) {
      return false;
    }
  }
  no_roots_.Sort();
  for (ScannedSample& sample : samples) Place(sample);
  NoteTouchedPages();

  // Unless it is libc, whose data also holds the program's pointers.
  if (list_blocks != nullptr && !ThisBackend().code.empty()) {
    SkipData(*ThisBackend().object);
  }
  SkipData(*OwnObject());
  SkipUnusedStacks();
  // Last, since all of the above maps more.
  ForEachOwnMapping(
      [](AddressRange range, void* self) {
        static_cast<HeapLayout*>(self)->AddHeap(range);
      },
      this);
  no_roots_.Sort();
  return true;
}

}  // namespace heldmem
