// The part of HeapProfile that keeps resources.

#include <algorithm>

#include "allocator/profile/heap_profile.h"
#include "allocator/profile/profile_access.h"
#include "base/clock.h"

namespace heldmem {

RecordId HeapProfile::FindResource(const Resource& like) const {
  RecordId id = resources_.First(like.hash());
  while (id != kNoRecord &&
         (resources_[id].kind != like.kind || resources_[id].key != like.key)) {
    id = resources_[id].next;
  }
  return id;
}

void HeapProfile::EndResource(RecordId id, uint64_t end_millis) {
  Resource& resource = resources_[id];
  stacks_.NoteEnded(resource.stack,
                    static_cast<double>(end_millis - resource.born_millis));
  resources_.Unlink(id);
  resource.kind = ResourceKind::kOtherResource;
  OrderStores();
  stacks_.Release(resource.stack);
  resources_.Recycle(id);
}

void HeapProfile::RecordResource(const Resource& resource,
                                 std::span<const FrameId> frames) {
  const uint64_t hash = StackTable::Hash(frames);
  const Access access(*this);
  if (!access) return;
  const uint64_t now = CoarseMillis();
  if (const RecordId old = FindResource(resource)) EndResource(old, now);
  const RecordId stack = stacks_.AddSample(frames, hash, {});
  const RecordId id = stack == kNoRecord ? kNoRecord : resources_.Claim();
  if (id == kNoRecord) return ReleaseStack(stack);

  Resource vacant = resource;
  vacant.kind = ResourceKind::kOtherResource;
  vacant.born_millis = vacant.seen_millis = now;
  vacant.stack = stack;
  resources_[id] = vacant;
  OrderStores();
  resources_[id].kind = resource.kind;
  resources_.Link(id);
}

bool HeapProfile::CopyResource(RecordId* after, Resource* to) {
  const Access access(*this);
  while (access && ++*after < resources_.end()) {
    if (resources_[*after].vacant()) continue;
    *to = resources_[*after];
    return true;
  }
  *after = kNoRecord;
  return false;
}

bool HeapProfile::FillInResource(Resource* resource) {
  const Access access(*this);
  const RecordId id = access ? FindResource(*resource) : kNoRecord;
  if (id != kNoRecord) *resource = resources_[id];
  return id != kNoRecord;
}

void HeapProfile::UpdateResource(const Resource& copy, bool is_there) {
  const Access access(*this);
  const RecordId id = access ? FindResource(copy) : kNoRecord;
  if (id == kNoRecord || resources_[id].born_millis != copy.born_millis) return;
  if (is_there) {
    resources_[id].seen_millis = CoarseMillis();
  } else {
    EndResource(id, resources_[id].seen_millis);
  }
}

void HeapProfile::RepairResources() {
  resources_.Rebuild();
  for (RecordId id = 1; id < resources_.end(); ++id) {
    if (!resources_[id].vacant()) stacks_.Retain(resources_[id].stack);
  }
}

}  // namespace heldmem
