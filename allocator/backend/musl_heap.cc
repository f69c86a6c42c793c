#include "allocator/backend/musl_heap.h"

#include <sys/auxv.h>

#include <bit>
#include <cstring>
#include <ranges>

#include "base/kernel_copy.h"
#include "platform/loader/elf_image.h"
#include "platform/page.h"
#include "schema/musl_sizes.h"

namespace heldmem {
namespace {

using musl::kUnit;

// A group starts with a pointer to this, and has its slots after one unit. It
// is a mapping, a slot of another group, or a gap in a library's pages.
struct Group {
  size_t slots() const { return last_slot + 1; }
  uint32_t used() const {
    return ~(available | freed) & ((uint64_t{1} << slots()) - 1);
  }
  size_t unused_slots() const { return slots() - std::popcount(used()); }
  uint64_t stride() const {
    return last_slot == 0 && pages != 0 ? pages * musl::kPage - kUnit
           : size_class < musl::kClasses.size()
               ? kUnit * musl::kClasses[size_class]
               : 0;
  }
  uintptr_t SlotStart(size_t slot) const {
    return start + kUnit + slot * stride();
  }

  uintptr_t previous, next;
  uintptr_t start;  // 0 if this record is spare.
  uint32_t available, freed;
  uint64_t last_slot : 5, may_be_freed : 1, size_class : 6, pages : 52;
};

struct GroupPage {
  uint64_t secret;
  const GroupPage* next;
  int count;
  Group groups[(musl::kPage - 24) / sizeof(Group)];
};

const GroupPage* first_group_page = nullptr;

template <typename Visit>
void ForEachGroup(Visit visit) {
  for (const GroupPage* page = first_group_page; page != nullptr;
       page = page->next) {
    // Each is a copy, since the program changes them meanwhile.
    for (const Group group : page->groups) {
      if (group.start != 0 && group.stride() != 0) visit(group);
    }
  }
}

// The last bytes before a block or a slot.
struct BlockHeader {
  // Of the top bits of `slot`.
  static constexpr uint8_t kHoldsGroup = 6, kStartsLater = 7;

  uint32_t wide_offset;
  uint8_t is_wide, slot;
  uint16_t offset;  // In units: from the first slot, or to the later start.
};

// The block may have been freed by now.
std::optional<Group> GroupOfBlock(uintptr_t block) {
  const auto header = ReadOrZeros<BlockHeader>(block - sizeof(BlockHeader));
  const uintptr_t start =
      block -
      kUnit * (1 + (header.is_wide ? header.wide_offset : header.offset));
  const auto group = ReadOrZeros<Group>(ReadOrZeros<uintptr_t>(start));
  return group.start == start ? std::optional(group) : std::nullopt;
}

void ReadMuslStatistics(std::span<LiveSample> samples, WorkBudget& budget,
                        AllocatorStatistics& statistics) {
  ArenaFigures arena;
  uint64_t in_groups = 0;
  ForEachGroup([&](const Group& group) {
    arena.in_use += std::popcount(group.used()) * group.stride();
    arena.AddFree(group.stride(), group.unused_slots() * group.stride());
    if (group.pages == 0 && group.may_be_freed) {
      in_groups += musl::SlotOfAtLeast(kUnit + group.slots() * group.stride());
    }
  });
  arena.in_use -= std::min(arena.in_use, in_groups);
  statistics.has_arenas = statistics.arenas.Append(arena);
  for (LiveSample& sample : samples) {
    if (!budget.Allows()) break;
    const std::optional<Group> group = GroupOfBlock(sample.address);
    if (!group || group->used() == 0) continue;
    // A slot keeps its share of a larger group too, if that is otherwise free.
    float share = 1;
    for (std::optional<Group> at = group; at && at->used() != 0 && share < 1e4F;
         at = at->pages == 0 ? GroupOfBlock(at->start) : std::nullopt) {
      share *= static_cast<float>(at->slots()) /
               static_cast<float>(std::popcount(at->used()));
    }
    sample.slab_waste = share - 1;
  }
}

void ListMuslMappings(RangeSet& mappings) {
  const auto add = [&](uintptr_t start, uint64_t size) {
    static_cast<void>(mappings.Add({start, RoundUpToPage(start + size)}));
  };
  for (const GroupPage* page = first_group_page; page != nullptr;
       page = page->next) {
    add(reinterpret_cast<uintptr_t>(page), musl::kPage);
  }
  ForEachGroup([&](const Group& group) {
    if (group.pages != 0) add(group.start, group.pages * musl::kPage);
  });
}

bool HoldsGroup(uintptr_t slot) {
  const auto header_at = [](uintptr_t address) {
    return reinterpret_cast<const BlockHeader*>(address)[-1];
  };
  BlockHeader header = header_at(slot);
  if (header.slot >> 5 == BlockHeader::kStartsLater) {
    header = header_at(slot + kUnit * header.offset);
  }
  return header.slot >> 5 == BlockHeader::kHoldsGroup;
}

bool ListMuslBlocks(BlockSink& sink) {
  ForEachGroup([&](const Group& group) {
    // A thread may have stopped amid the move of a block that it resizes.
    if (!IsReadable(group.start)) return;
    sink.AddHeap({group.start, group.SlotStart(group.slots())});
    for (size_t slot = 0; slot < group.slots(); ++slot) {
      if ((group.used() >> slot & 1) != 0 &&
          !HoldsGroup(group.SlotStart(slot))) {
        sink.AddBlock({group.SlotStart(slot), group.SlotStart(slot + 1)});
      }
    }
  });
  return true;
}

// Its state starts with a secret that the kernel supplied, which its pages
// repeat. A few words on come the first of those, and the last.
const GroupPage* FindFirstGroupPage(std::span<const uintptr_t> data) {
  constexpr size_t kFarthest = 12;
  uint64_t secret = 0;
  memcpy(&secret, reinterpret_cast<const char*>(getauxval(AT_RANDOM)) + 8,
         sizeof secret);
  const auto* state = std::ranges::find(data, secret).base();
  for (const uintptr_t word :
       data.subspan(state - data.data()) | std::views::take(kFarthest)) {
    const auto* page = reinterpret_cast<const GroupPage*>(word);
    if (word % musl::kPage == 0 && IsReadable(word) && page->secret == secret &&
        page->count == std::ssize(page->groups)) {
      return page;
    }
  }
  return nullptr;
}

}  // namespace

std::optional<BackendControls> FindMuslHeap(const link_map& libc) {
  for (const auto& [range, flags] :
       ReadLoadedLayout(libc).value_or(ElfLayout()).segments) {
    if ((flags & PF_W) == 0 || first_group_page != nullptr) continue;
    first_group_page =
        FindFirstGroupPage({reinterpret_cast<const uintptr_t*>(
                                (libc.l_addr + range.start) / 8 * 8),
                            range.size() / 8});
  }
  if (first_group_page == nullptr) return std::nullopt;
  return {{.read_statistics = ReadMuslStatistics,
           .rounded_size = musl::RoundedSize,
           .list_mappings = ListMuslMappings,
           .list_blocks = ListMuslBlocks,
           .is_always_whole = true}};
}

}  // namespace heldmem
