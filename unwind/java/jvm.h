// Java frames from HotSpot, with no flag and no agent on the command line.
//
// JNI_CreateJavaVM is relinked, so that a JVMTI environment can be had just
// after it returns. Stacks then come from AsyncGetCallTrace, the one way to ask
// that is safe wherever the thread is.

#ifndef HELDMEM_UNWIND_JAVA_JVM_H_
#define HELDMEM_UNWIND_JAVA_JVM_H_

#include <link.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "unwind/code_map.h"
#include "unwind/frame_rule.h"
#include "unwind/java/java_frames.h"

namespace heldmem {

// In the order of the snapshot schema.
enum class JvmState : uint8_t {
  kNone,
  kHotspot,
  kHotspotOff,
  kHotspotUnreached,
  kOther
};

JvmState StateOfJvm();

const JavaFrames& ThisJavaFrames();

// Call once, before other threads exist. Notices a JVM that the program links.
void WatchForJvm(bool wants_java_frames);

// Call before each dlsym. Notices a JVM that is about to be started through
// `handle`. `dlsym` is libc's.
void NoticeJvmLookup(void* handle, const char* name,
                     void* (*dlsym)(void*, const char*));

// Bytes of scratch space that WalkMixedStack needs for `depth` frames.
constexpr size_t MixedStackScratch(size_t depth) { return 1024 + 16 * depth; }

// As WalkStack, but in HotSpot the native frames are followed by the Java ones.
size_t WalkMixedStack(CodeMap& code, std::span<FrameId> frames, void* scratch);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_JAVA_JVM_H_
