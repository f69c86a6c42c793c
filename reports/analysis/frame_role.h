// How much a frame says about who allocated.

#ifndef HELDMEM_REPORTS_ANALYSIS_FRAME_ROLE_H_
#define HELDMEM_REPORTS_ANALYSIS_FRAME_ROLE_H_

#include <string_view>

#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

enum class FrameRole {
  kCaller,           // Identifies the code that wanted the memory.
  kStripped,         // Might, if it had a name.
  kWrapper,          // Allocates for others, as xmalloc does.
  kStandardLibrary,  // Of C++ or Rust, or Go's runtime and its glue to C.
  kOperatorNew,
  kStartUp,      // Below main, or below a thread's function.
  kMarker,       // Says why the stack ends, or on which thread.
  kInterpreter,  // Native code that runs methods, or that they call through.
  kUserMethod,
  kLibraryMethod,   // Allocates for its callers, as Netty's pools do.
  kPlatformMethod,  // Of the language's own library.
  kStub,            // Or a trampoline, or code without a name.
};

FrameRole RoleOf(FrameKind kind, std::string_view name,
                 std::string_view file = "");

inline bool IsMethod(FrameRole role) {
  return role == FrameRole::kUserMethod || role == FrameRole::kLibraryMethod ||
         role == FrameRole::kPlatformMethod;
}

inline bool IsNative(FrameKind kind) {
  return kind == FrameKind::kNative || kind == FrameKind::kStripped;
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_FRAME_ROLE_H_
