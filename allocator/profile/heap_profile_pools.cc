// The parts of HeapProfile that follow pools: which samples go when one is
// released, and whose memory they lie in.

#include <utility>

#include "allocator/profile/heap_profile.h"
#include "allocator/profile/profile_access.h"

namespace heldmem {

void HeapProfile::NotePooled(uintptr_t address) {
  if (const Access access(*this); access) FindChunkAround(address);
}

// One stack gets its memory for one purpose. So one chunk tells of all, sampled
// or not, and the estimates stay unbiased.
void HeapProfile::FindChunkAround(uintptr_t address) {
  if (!std::exchange(has_pools_, true)) {
    for (RecordId id = 1; id < live_.end(); ++id) {
      if (live_[id].state == LiveBlock::State::kSampled) AddChunk(live_[id]);
    }
  }
  RecordId stack = kNoRecord;
  if (const DirectMapping* chunk = chunks_.FirstAfter(address);
      chunk != nullptr && chunk->range.Contains(address)) {
    const RecordId id =
        live_.Find(chunk->range.start, LiveBlock::State::kSampled);
    if (id != kNoRecord) stack = live_[id].stack;
  } else if (const DirectMapping* mapping = mappings_.FirstAfter(address);
             mapping != nullptr && mapping->range.Contains(address) &&
             mapping->kind != schema::ResourceKind::kPythonArena) {
    stack = mapping->stack;
  }
  if (stack == kNoRecord || stacks_[stack].feeds_pool) return;
  stacks_.NoteFeedsPool(stack);
  NoteFootprint();
}

void HeapProfile::AddChunk(const LiveBlock& block) {
  if (block.size == 0) return;
  const AddressRange range = {block.address, block.address + block.size};
  // What was here has moved, or was freed behind our back.
  for (const DirectMapping* old = nullptr;
       (old = chunks_.FirstAfter(range.start)) != nullptr &&
       old->range.start < range.end;) {
    chunks_.Remove(old->range.start);
  }
  // Without it, only another of its stack's can tell.
  static_cast<void>(chunks_.Insert({range, kNoRecord, kNoRecord}));
}

void HeapProfile::RemoveChunk(const LiveBlock& block) {
  const DirectMapping* chunk = chunks_.FirstAfter(block.address);
  if (chunk != nullptr &&
      chunk->range == AddressRange{block.address, block.address + block.size}) {
    chunks_.Remove(block.address);
  }
}

void HeapProfile::JoinPool(RecordId id, uintptr_t pool) {
  if (pool == 0) return;
  PoolLink* link = pool_links_.Make(id);
  RecordId head = live_.Find(pool, LiveBlock::State::kPool);
  if (link != nullptr && head == kNoRecord) {
    head = live_.Add(
        {pool, 0, 0, 0, kNoRecord, kNoRecord, LiveBlock::State::kPool});
    if (PoolLink* made = head == kNoRecord ? nullptr : pool_links_.Make(head)) {
      *made = {0, head, head};
    } else if (head != kNoRecord) {
      live_.ChangeState(std::exchange(head, kNoRecord),
                        LiveBlock::State::kVacant);
    }
  }
  if (link == nullptr || head == kNoRecord) {
    // It could never be released.
    CountLoss(live_[id].size, live_[id].scale);
    return Remove(id);
  }
  *link = {pool, head, std::exchange(pool_links_.Find(head)->next, id)};
  pool_links_.Find(link->next)->previous = id;
}

void HeapProfile::LeavePool(RecordId id) {
  PoolLink* link = pool_links_.Find(id);
  if (link == nullptr || link->pool == 0) return;
  const auto [pool, previous, next] = std::exchange(*link, {});
  pool_links_.Find(previous)->next = next;
  pool_links_.Find(next)->previous = previous;
  if (previous == next) live_.ChangeState(next, LiveBlock::State::kVacant);
}

void HeapProfile::RepairPools() {
  if (!has_pools_) return;
  chunks_.Repair();
  const RecordId end = live_.end();
  for (RecordId id = 1; id < end; ++id) {
    if (live_[id].state == LiveBlock::State::kPool) {
      live_.ChangeState(id, LiveBlock::State::kVacant);
    }
  }
  for (RecordId id = 1; id < end; ++id) {
    PoolLink* link = pool_links_.Find(id);
    if (link == nullptr || live_[id].state == LiveBlock::State::kPool) continue;
    const uintptr_t pool = std::exchange(link->pool, 0);
    if (live_[id].state == LiveBlock::State::kPooled) JoinPool(id, pool);
  }
}

}  // namespace heldmem
