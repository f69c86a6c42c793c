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
#include "unwind/step_cache.h"

namespace heldmem {

// An instruction of a method's bytecode, as the runtime identifies it.
class BytecodeSite {
 public:
  // `index` is negative in a native method and at a method's entry.
  BytecodeSite(const void* method, int32_t index)
      : bits_(reinterpret_cast<uintptr_t>(method) << kIndexBits |
              (index < 0 ? 0 : (index + 1) & kIndexMask)) {}
  BytecodeSite() = default;

  void* method() const { return reinterpret_cast<void*>(bits_ >> kIndexBits); }
  int32_t index() const { return static_cast<int32_t>(bits_ & kIndexMask) - 1; }
  uint64_t key() const { return bits_; }

 private:
  static constexpr int kIndexBits = 17;
  static constexpr int32_t kIndexMask = (1 << kIndexBits) - 1;

  uint64_t bits_ = 0;
};

enum class RuntimeFrameKind : uint8_t { kJavaMethod, kThread };

// The same instruction, as people know it.
struct SourceSite {
  std::string_view name;
  std::string_view file;
  uint32_t line = 0;
  RuntimeFrameKind kind = {};
};

struct RuntimeFrame {
  // Null until it is known. Publishes the next three; read and written
  // atomically.
  const char* name;
  const char* file;
  uint32_t line;
  RuntimeFrameKind kind;
  BytecodeSite site;  // What to ask the runtime about, while `name` is null.
};

// Frames that read the same share an id, so reloading a class adds nothing. Any
// thread may call anything.
class RuntimeFrames {
 public:
  // With more frames than this, numbers are left out of the names of new
  // classes, which makes each family of generated classes one.
  static constexpr uint32_t kPlenty = 1 << 15;
  static constexpr uint32_t kMostFrames = 1 << 18;

  // Takes no lock.
  std::optional<FrameId> Find(BytecodeSite site) const {
    const std::optional<Step> step = cache_.Find(site.key());
    if (!step) return std::nullopt;
    return kFirstRuntimeFrame + step->frame();
  }

  // Says what `site` is.
  void Define(BytecodeSite site, const SourceSite& source);

  // An id for a site that has not been defined yet. NameLater must follow.
  FrameId Reserve(BytecodeSite site);
  // Likewise for a frame whose very method is not known yet.
  FrameId ReserveUnknown();
  void NameLater(uint32_t index, const SourceSite& source);

  // For a frame that is known by its name alone.
  std::optional<FrameId> FrameFor(const SourceSite& source);

  // Indexed by id less kFirstRuntimeFrame. Readable without the lock.
  const StableVector<RuntimeFrame>& frames() const { return frames_; }

 private:
  std::optional<uint32_t> Intern(const SourceSite& source);
  const char* InternString(std::string_view text);

  // Guards changes to everything below. Each change is whole after any prefix
  // of its stores.
  Lock lock_{LockRank::kRuntimeFrames};
  StepCache cache_;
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
