#include "allocator/backend/free_map.h"

#include <algorithm>
#include <bit>

#include "platform/cpu.h"
#include "platform/page.h"

namespace heldmem {
namespace {

uint64_t PageNumber(uintptr_t address) {
  return address >> std::countr_zero(PageSize());
}

}  // namespace

FreeMap::~FreeMap() {
  grains_.Clear();
  free_spans_.Clear();
}

bool FreeMap::IsFree(uint64_t span) const {
  const bool* free = free_spans_.Find(span);
  return free != nullptr && *free;
}

uint64_t FreeMap::AddSpan(uint64_t span) {
  bool* free = free_spans_.Make(span);
  out_of_memory_ |= free == nullptr;
  return free == nullptr || std::exchange(*free, true)
             ? 0
             : kSpanPages * PageSize();
}

uint64_t FreeMap::AddToPages(uint64_t span, AddressRange part) {
  if (span != last_span_) {
    if (IsFree(span)) return 0;
    uint16_t* grains = grains_.Make(span * kSpanPages);
    out_of_memory_ |= grains == nullptr;
    if (grains == nullptr) return 0;
    last_span_ = span;
    last_grains_ = grains;
  }
  uint64_t added = 0;
  for (uintptr_t page = PageStart(part.start); page < part.end;
       page += PageSize()) {
    uint16_t& grains = last_grains_[PageNumber(page) % kSpanPages];
    const uint64_t bytes =
        std::min(part.Within({page, page + PageSize()}).size(),
                 PageSize() - grains * kGrain);
    grains += bytes / kGrain;
    added += bytes;
  }
  return added;
}

uint64_t FreeMap::Add(AddressRange chunk) {
  const uint64_t span_bytes = kSpanPages * PageSize();
  uint64_t added = 0;
  while (!chunk.empty()) {
    const uint64_t span = PageNumber(chunk.start) / kSpanPages;
    const AddressRange part = chunk.Within({0, (span + 1) * span_bytes});
    added += part.size() == span_bytes && !grains_.Find(span * kSpanPages)
                 ? AddSpan(span)
                 : AddToPages(span, part);
    chunk.start = part.end;
  }
  return added;
}

void FreeMap::Remove(AddressRange pages) {
  for (uint64_t span = PageNumber(pages.start) / kSpanPages;
       span * kSpanPages < PageNumber(pages.end); ++span) {
    if (bool* free = free_spans_.Find(span)) *free = false;
    if (uint16_t* grains = grains_.Find(span * kSpanPages)) {
      std::fill_n(grains, kSpanPages, 0);
    }
  }
}

uint64_t FreeMap::InPage(uintptr_t page) const {
  if (IsFree(PageNumber(page) / kSpanPages)) return PageSize();
  const uint16_t* grains = grains_.Find(PageNumber(page));
  return grains == nullptr ? 0 : *grains * kGrain;
}

}  // namespace heldmem
