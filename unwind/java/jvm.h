// Java frames from HotSpot, with no flag and no agent on the command line.
//
// JNI_CreateJavaVM is relinked, to learn when the JVM has started. From then on
// its stacks and names are read from its memory, so it does no work for us and
// keeps nothing for us, however many classes it loads.

#ifndef HELDMEM_UNWIND_JAVA_JVM_H_
#define HELDMEM_UNWIND_JAVA_JVM_H_

#include <link.h>

#include <cstdint>

#include "unwind/runtime.h"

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

extern constinit const Runtime kJavaRuntime;

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_JAVA_JVM_H_
