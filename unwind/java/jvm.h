// Java frames from HotSpot, with no flag and no agent on the command line.
//
// JNI_CreateJavaVM is relinked, to learn when the JVM has started. From then on
// its stacks and names are read from its memory, so it does no work for us and
// keeps nothing for us, however many classes it loads.

#ifndef HELDMEM_UNWIND_JAVA_JVM_H_
#define HELDMEM_UNWIND_JAVA_JVM_H_

#include <link.h>

#include <cstdint>
#include <optional>

#include "unwind/java/vm_layout.h"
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

struct CreatedJvm {
  const link_map* libjvm;
  uint64_t created_nanos;  // By the monotonic clock.
  const VmLayout* layout;  // Null until it has started.
};

// The HotSpot that this process has begun to create, unless it is to be left
// alone. A forked child has none.
std::optional<CreatedJvm> ThisJvm();

// Where we are attached, on a thread of the JVM's. It started at `start_nanos`.
void JoinRunningJvm(void* java_vm, uint64_t start_nanos);
void FollowJvmWaits(bool follows);

extern constinit const Runtime kJavaRuntime;

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_JAVA_JVM_H_
