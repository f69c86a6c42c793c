// Figures derived from the allocator's arenas and settings.

#ifndef HELDMEM_REPORTS_ANALYSIS_ALLOCATOR_STATE_H_
#define HELDMEM_REPORTS_ANALYSIS_ALLOCATOR_STATE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "reports/snapshot/figures.h"

namespace heldmem::reports {

struct Setting {
  std::string_view name;
  std::string_view value;
  std::optional<int64_t> number;  // The value, if it is one.
};

// "name=value". The result points into `text`.
Setting ParseSetting(std::string_view text);

std::optional<int64_t> InForce(const AllocatorInfo& allocator,
                               std::string_view name);

// Whether one of the allocator's variables has `text` in its name or value.
bool HasSetting(const AllocatorInfo& allocator, std::string_view text);

// Ledger::lazy_free if the mappings can hold it, and otherwise 0.
uint64_t LazyFreeOutsideMalloc(const Ledger& ledger);

// The share of malloc's resident bytes that is free.
double Fragmentation(const Ledger& ledger);

// The free bytes that are resident, or all of them where that is not known.
uint64_t KeptBy(const Arena& arena);

// How few arenas keep nine tenths of what all of them keep.
size_t ArenasKeepingMost(const AllocatorInfo& allocator);

// The allocator's own count of bytes in use, if it is exact and takes in every
// sampled block.
std::optional<uint64_t> CountedInUse(const AllocatorInfo& allocator);

// Lacks a figure that any arena lacks.
Arena SumOfArenas(const AllocatorInfo& allocator);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_ALLOCATOR_STATE_H_
