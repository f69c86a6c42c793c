// Learns methods that have no id yet from a dump of every thread's stack.
//
// JDK 8 takes time in the square of a class loader's methods to give them ids,
// so most cannot have one in advance. A dump makes ids for just the methods
// that are running, but it stops the JVM for a moment, so dumps are rationed.

#ifndef HELDMEM_UNWIND_JAVA_STACK_QUERY_H_
#define HELDMEM_UNWIND_JAVA_STACK_QUERY_H_

#include <jni.h>
#include <jvmti.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "unwind/runtime_frames.h"

namespace heldmem {

class StackQuery {
 public:
  // For a sampled thread. Unless it returns false, each of `sites` that has no
  // method gets a new frame in `ids`, which Answer will try to fill in.
  bool Post(std::span<const BytecodeSite> sites, std::span<FrameId> ids,
            RuntimeFrames& frames);

  // For the agent thread. Returns the posted stack's frames that it could
  // identify, with the ids that Post gave them, until the next call.
  struct Finding {
    FrameId id;
    BytecodeSite site;
  };
  std::span<const Finding> Answer(jvmtiEnv* jvmti, JNIEnv* jni);

 private:
  static constexpr size_t kMostFrames = 512;
  enum class Stage : uint8_t { kFree, kFilling, kPosted };

  bool Matches(const jvmtiStackInfo& stack) const;
  size_t Find(std::span<const jvmtiStackInfo> stacks);

  // Hands `posted_` and `size_` from a sampled thread to the agent, and back.
  std::atomic<Stage> stage_ = Stage::kFree;
  Finding posted_[kMostFrames] = {};
  size_t size_ = 0;
  // When the pauses so far will have been paid for. It orders nothing.
  std::atomic<uint64_t> paid_nanos_ = 0;
  Finding found_[kMostFrames] = {};  // The agent's.
};

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_JAVA_STACK_QUERY_H_
