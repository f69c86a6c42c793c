// How much a frame says about who allocated.

#ifndef HELDMEM_REPORTS_ANALYSIS_FRAME_ROLE_H_
#define HELDMEM_REPORTS_ANALYSIS_FRAME_ROLE_H_

#include "reports/analysis/profile.h"

namespace heldmem::reports {

enum class FrameRole {
  kCaller,           // Identifies the code that wanted the memory.
  kStripped,         // Might, if it had a name.
  kWrapper,          // Allocates for others, as xmalloc does.
  kStandardLibrary,  // Of C++ or Rust.
  kOperatorNew,
  kStartUp,  // Below main, or below a thread's function.
  kMarker,   // Says why the stack ends.
};

FrameRole RoleOf(const Frame& frame);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_FRAME_ROLE_H_
