// Java frames from HotSpot, with no flag and no agent on the command line.
//
// JNI_CreateJavaVM is relinked, so that a JVMTI environment can be had just
// after it returns. Stacks then come from AsyncGetCallTrace, the one way to ask
// that is safe wherever the thread is.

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

extern const Runtime kJavaRuntime;

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_JAVA_JVM_H_
