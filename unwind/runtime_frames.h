// The frames of a language runtime that have appeared in stacks. Their names
// are copies, which outlast the code that they came from.

#ifndef HELDMEM_UNWIND_RUNTIME_FRAMES_H_
#define HELDMEM_UNWIND_RUNTIME_FRAMES_H_

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/hash_index.h"
#include "base/lock.h"
#include "base/pages.h"
#include "unwind/step.h"

namespace heldmem {

enum class RuntimeFrameKind : uint8_t { kJavaMethod, kThread, kPythonFunction };

// A place in a program, as people know it.
struct SourceSite {
  std::string_view name;
  std::string_view file;
  uint32_t line = 0;
  RuntimeFrameKind kind = {};
};

struct RuntimeFrame {
  const char* name;
  const char* file;
  uint32_t line;
  RuntimeFrameKind kind;
};

// Frames that read the same share an id, so reloading a class adds nothing. Any
// thread may call anything.
class RuntimeFrames {
 public:
  // With more frames than this, numbers are left out of the names of new
  // classes, which makes each family of generated classes one.
  static constexpr uint32_t kPlenty = 1 << 15;
  static constexpr uint32_t kMostFrames = 1 << 18;

  // Nothing if it is new and there is no room for it.
  std::optional<FrameId> FrameFor(const SourceSite& source);

  // Nothing if it is new.
  std::optional<FrameId> Find(const SourceSite& source);

  // The frame that was lately known by `hash`, or else what `find` gives. That
  // spares most frames the spelling out of their names, and the lock.
  template <typename Finder>
  std::optional<FrameId> Recall(uint64_t hash, Finder find) {
    constexpr uint64_t kIndexMask = kMostFrames - 1;
    std::atomic<uint64_t>& slot = recent_[hash % std::size(recent_)];
    const uint64_t seen = slot.load(std::memory_order_acquire);
    if ((seen ^ hash) <= kIndexMask && seen != 0) {
      return kFirstRuntimeFrame + (seen & kIndexMask);
    }
    const std::optional<FrameId> id = find();
    if (id) {
      slot.store((hash & ~kIndexMask) | (*id - kFirstRuntimeFrame),
                 std::memory_order_release);
    }
    return id;
  }

  // Indexed by id less kFirstRuntimeFrame. Readable without the lock.
  const StableVector<RuntimeFrame>& frames() const { return frames_; }

 private:
  std::optional<FrameId> FindLocked(const SourceSite& source) const;
  const char* InternString(std::string_view text);

  // Each is the top of a hash and its frame's index, and publishes that frame.
  static inline constinit std::atomic<uint64_t> recent_[4096] = {};

  // Guards changes to everything below. Each change is whole after any prefix
  // of its stores.
  Lock lock_{LockRank::kRuntimeFrames};
  StableVector<RuntimeFrame> frames_;
  HashIndex frame_index_;
  StableVector<const char*> strings_;
  HashIndex string_index_;
  Arena string_storage_;
};

// Never destroyed: threads allocate until the process is gone.
[[gnu::visibility("hidden")]] extern constinit RuntimeFrames runtime_frames;

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_RUNTIME_FRAMES_H_
