#include "allocator/memory/ledger.h"

#include <algorithm>

#include "allocator/backend/backend.h"
#include "allocator/host/sandbox.h"
#include "allocator/jvm/ranges.h"
#include "allocator/memory/region_figures.h"
#include "allocator/memory/unlisted.h"
#include "allocator/profile/tracking.h"
#include "allocator/threads/own_threads.h"
#include "base/fork.h"
#include "platform/cpu.h"
#include "platform/loader/elf_image.h"
#include "platform/loader/loaded_object.h"
#include "platform/page.h"

namespace heldmem {
namespace {

// A range whose owner is known.
struct Claim {
  AddressRange range;
  uint64_t Ledger::* part;
  RecordId stack = kNoRecord;
  RecordId origin = kNoRecord;
  // For a direct mapping: its place among the program's.
  uint32_t mapping = 0;
};

struct MeasuredMapping {
  DirectMapping mapping;
  uint64_t resident;
};

class Claims {
 public:
  ~Claims() { mappings_.Clear(); }

  bool Collect(const HeapProfile::Extent& extent, Residency& residency,
               ShareTable& shares) {
    RangeSet unseen;
    if (const auto list = ThisBackend().controls.list_mappings) list(unseen);
    unseen.Sort();
    // Room for what the program maps meanwhile.
    if (!storage_.Reset(kMostOwnMappings + unseen.ranges().size() +
                        2 * size_t{extent.mappings} + 256)) {
      return false;
    }
    for (const AddressRange range : unseen.ranges()) {
      Add({range, &Ledger::malloc_in_use});
    }
    ForEachOwnMapping(
        [](AddressRange range, void* self) {
          static_cast<Claims*>(self)->Add({range, &Ledger::profiler});
        },
        this);
    if (const std::optional<ElfLayout> own = ReadLoadedLayout(*OwnObject())) {
      const uintptr_t bias = OwnObject()->l_addr;
      Add({{bias + PageStart(own->extent.start),
            bias + RoundUpToPage(own->extent.end)},
           &Ledger::profiler});
    }
    heap_profile.ForEachMapping([&](const DirectMapping& mapping) {
      if (!IsStackThatLibcMapped(mapping.range, residency)) {
        AddMapping(mapping, extent, shares);
      }
      return count_ < storage_.size() && !MustStop();
    });
    rest_ = storage_.span().first(count_);
    std::ranges::sort(rest_, {},
                      [](const Claim& claim) { return claim.range.start; });
    return true;
  }

  void Credit(const Claim& claim, const Region& region, uint64_t bytes,
              Holdings& holdings) {
    auto& [mapping, resident] = mappings_[claim.mapping];
    resident += bytes;
    if (mapping.kind != ResourceKind::kFileMapping) return;
    holdings.NameMappedFile(claim.stack, region.range);
    if (region.kind == Region::Kind::kShared) {
      mapping.kind = ResourceKind::kSharedMapping;
    }
  }

  ResourceKind KindOf(const Claim& claim) const {
    return mappings_[claim.mapping].mapping.kind;
  }

  bool IsOfParent(const Claim& claim) const {
    return IsInherited(mappings_[claim.mapping].mapping.born_millis);
  }

  void AddMappingsTo(Holdings& holdings) const {
    for (uint32_t i = 0; i < mappings_.size() && !MustStop(); ++i) {
      holdings.AddMapping(mappings_[i].mapping, mappings_[i].resident);
    }
  }

  // The next claim that ends after `address`, which must not decrease; or null.
  const Claim* After(uintptr_t address) {
    while (!rest_.empty() && rest_.front().range.end <= address) {
      rest_ = rest_.subspan(1);
    }
    return rest_.empty() ? nullptr : &rest_.front();
  }

 private:
  void Add(const Claim& claim) {
    if (count_ < storage_.size()) storage_[count_++] = claim;
  }

  void AddMapping(const DirectMapping& mapping,
                  const HeapProfile::Extent& extent, ShareTable& shares) {
    if (mapping.stack == kNoRecord) {
      return Add({mapping.range, &Ledger::malloc_in_use});
    }
    // A stack beyond the extent came after the snapshot began.
    if (std::max(mapping.stack, mapping.origin) >= extent.stacks_end) return;
    if (!mappings_.Append({mapping, 0})) return;
    Add({mapping.range, &Ledger::mappings, mapping.stack, mapping.origin,
         mappings_.size() - 1});
    if (StackShares* share = shares.Make(mapping.stack)) {
      share->mapped_size += mapping.range.size();
      ++share->mapped_count;
    }
  }

  MappedArray<Claim> storage_;
  StableVector<MeasuredMapping> mappings_;
  size_t count_ = 0;
  std::span<Claim> rest_;
};

class LedgerBuilder final : UnlistedMemory::Receiver {
 public:
  LedgerBuilder(const AllocatorStatistics& statistics, Claims& claims,
                Residency& residency, ShareTable& shares, Holdings& holdings,
                Ledger& ledger)
      : claims_(claims),
        unlisted_(residency, statistics.scattered_top_end, *this),
        residency_(residency),
        shares_(shares),
        holdings_(holdings),
        ledger_(ledger) {
    ledger_.residency_is_estimate |= !residency.available();
    if (jvm_) ledger_.java_heap = ledger_.code_cache = 0;
  }

  // Anonymous memory goes on from it without a gap, as far as `reach`.
  void Add(const Region& region, uintptr_t reach) {
    if (region.resident == 0) return;
    ledger_.total += region.resident;
    unlisted_.AllowFor(region.resident);
    const uint64_t searches_cut = residency_.searches_cut();
    largest_ = {};
    region_ = &region;
    left_ = region.resident;
    scale_ = std::nullopt;
    for (uintptr_t at = region.range.start;
         at < region.range.end && !MustStop();) {
      const Claim* claim = claims_.After(at);
      const AddressRange rest = {at, region.range.end};
      const AddressRange claimed =
          claim == nullptr ? AddressRange{} : claim->range.Within(rest);
      AddUnclaimed(
          {at, claimed.empty() ? rest.end : claimed.start},
          claim == nullptr ? reach : std::min(reach, claim->range.start));
      if (claimed.empty()) break;
      Claim piece = *claim;
      piece.range = claimed;
      AddPiece(piece);
      at = claimed.end;
    }
    if (residency_.searches_cut() != searches_cut) {
      // What was not found is likeliest to be where we did not look.
      ledger_.residency_is_estimate |= largest_.range == region.range
                                           ? region.resident > FewBytes()
                                           : left_ > 0;
      if (left_ > 0) Credit(largest_, std::exchange(left_, 0));
    }
    // The program touched or dropped pages between the two readings.
    ledger_.unexplained += left_;
  }

 private:
  static uint64_t FewBytes() { return 64 * PageSize(); }

  // The part of the region's figure that belongs to `range`. The page map also
  // shows the shared page of zeros, which the figure leaves out, so it gives
  // proportions.
  uint64_t Take(AddressRange range) {
    uint64_t bytes = region_->resident;
    if (range != region_->range) {
      if (!scale_) FindScale();
      bytes = static_cast<uint64_t>(
          static_cast<double>(residency_.ResidentBytes(range)) *
          scale_.value_or(1));
    }
    bytes = std::min(bytes, left_);
    left_ -= bytes;
    return bytes;
  }

  void FindScale() {
    const uint64_t present = residency_.ResidentBytes(region_->range);
    const uint64_t more = present - std::min(present, region_->resident);
    scale_ = 1;
    // A few are likelier to be pages that we have touched since.
    if (more > FewBytes() || !residency_.available()) {
      scale_ = static_cast<double>(present - more) /
               static_cast<double>(std::max<uint64_t>(present, 1));
    } else {
      ledger_.total += more;
      left_ += more;
    }
  }

  void AddPiece(const Claim& piece) {
    if (piece.range.size() > largest_.range.size()) largest_ = piece;
    Credit(piece, Take(piece.range));
  }

  void Credit(const Claim& claim, uint64_t bytes) {
    const bool is_file =
        claim.part == &Ledger::mappings && region_->kind == Region::Kind::kFile;
    ledger_.*(is_file ? &Ledger::files : claim.part) += bytes;
    if (claim.part == &Ledger::mappings && !is_file) {
      CreditJvm(claim.range.start, bytes);
    }
    if (claim.part == &Ledger::stacks) {
      holdings_.AddThreadStack(claim.range, bytes);
    }
    if (claim.stack == kNoRecord) {
      if (claim.part == &Ledger::mappings && !is_file) {
        ledger_.mappings_without_stack += bytes;
      }
      return;
    }
    claims_.Credit(claim, *region_, bytes, holdings_);
    const ResourceKind kind =
        is_file ? ResourceKind::kFileMapping : claims_.KindOf(claim);
    if (kind == ResourceKind::kPythonArena) ledger_.python_free += bytes;
    if (kind == ResourceKind::kGoMapping) ledger_.go_heap += bytes;
    if (StackShares* share = shares_.Make(claim.stack)) {
      share->mapped_resident += bytes;
      if (region_->kind == Region::Kind::kAnonymous &&
          claims_.IsOfParent(claim)) {
        share->copied +=
            static_cast<double>(residency_.UnsharedBytes(claim.range));
      }
    }
    if (StackShares* share = shares_.Make(claim.origin);
        share != nullptr && !is_file) {
      share->reserved_resident += bytes;
    }
  }

  void CreditJvm(uintptr_t address, uint64_t bytes) {
    if (!jvm_) return;
    if (region_->is_java_heap_file || jvm_->heap.Contains(address)) {
      ledger_.java_heap = ledger_.java_heap.value_or(0) + bytes;
    } else if (jvm_->code.Contains(address)) {
      ledger_.code_cache = ledger_.code_cache.value_or(0) + bytes;
    }
  }

  void AddUnclaimed(AddressRange range, uintptr_t reach) {
    if (range.empty()) return;
    if (region_->kind == Region::Kind::kAnonymous) {
      return unlisted_.Divide(range, reach);
    }
    const bool is_stack = region_->kind == Region::Kind::kMainStack;
    AddUnlisted(
        {is_stack ? Unlisted::Kind::kStack : Unlisted::Kind::kOther, range});
  }

  void AddUnlisted(const Unlisted& piece) override {
    if (piece.kind == Unlisted::Kind::kStack) {
      AddPiece({piece.range, &Ledger::stacks});
      ++ledger_.stack_count;
    } else if (piece.kind == Unlisted::Kind::kOther) {
      AddPiece({piece.range, &Ledger::mappings});
    } else {
      AddPiece({piece.range, &Ledger::malloc_in_use});
      if (piece.kind == Unlisted::Kind::kDirectBlock) {
        ledger_.direct_bytes += piece.range.size();
      }
    }
  }

  Claims& claims_;
  UnlistedMemory unlisted_;
  Residency& residency_;
  ShareTable& shares_;
  Holdings& holdings_;
  Ledger& ledger_;
  const std::optional<JvmRanges> jvm_ = ReadJvmRanges();

  const Region* region_ = nullptr;
  Claim largest_ = {};  // Of its pieces.
  uint64_t left_ = 0;
  std::optional<double> scale_;
};

}  // namespace

std::optional<Ledger> BuildLedger(const HeapProfile::Extent& extent,
                                  const AllocatorStatistics& statistics,
                                  Residency& residency, ShareTable& shares,
                                  Holdings& holdings) {
  StableVector<Region> regions;
  Claims claims;
  Ledger ledger;
  const bool listed =
      KernelTellsResidency() && MeasureRegions(residency, regions, ledger);
  const bool known = claims.Collect(extent, residency, shares) && listed;
  if (known) {
    LedgerBuilder builder(statistics, claims, residency, shares, holdings,
                          ledger);
    uintptr_t reach = 0;
    for (uint32_t i = 0; i < regions.size() && !MustStop(); ++i) {
      if (reach < regions[i].range.end) reach = ReachOf(regions, i);
      builder.Add(regions[i], reach);
    }
  }
  claims.AddMappingsTo(holdings);
  regions.Clear();
  return known ? std::optional(ledger) : std::nullopt;
}

}  // namespace heldmem
