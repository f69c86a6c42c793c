// One view of a snapshot, as stacks of source-level frames.

#ifndef HELDMEM_REPORTS_ANALYSIS_PROFILE_H_
#define HELDMEM_REPORTS_ANALYSIS_PROFILE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "reports/analysis/frame_role.h"
#include "reports/snapshot/snapshot.h"
#include "reports/snapshot/view.h"

namespace heldmem::reports {

enum class Author {
  kProgram,  // The executable, or a plug-in.
  kLibrary,
  kPrivateLibrary,  // Installed with the program, so perhaps its main part.
  kRuntime,         // An interpreter, or a virtual machine.
  kApplication,     // What a container or a launcher runs.
  kChosen,          // By Naming::own.
  kPool,            // It gets a chunk, which then serves every caller.
  kAllocator,       // Likewise, and `library` is its name.
};

// The views point into the snapshot, and are not yet printable.
struct Frame {
  std::string_view name;
  std::string_view symbol;
  std::string_view module;  // Its path; empty unless the code is native.
  std::string_view file;
  uint32_t line = 0;
  FrameKind kind = FrameKind::kNative;
  bool inlined = false;
  FrameRole role = FrameRole::kCaller;
  // It allocates for its callers, by its name, its behaviour or Naming::skip.
  bool passes_on = false;
  Author author = Author::kProgram;
  std::string_view library = {};  // Tells one library from the next.
};

struct Trace {
  std::vector<uint32_t> frames;  // Innermost first.
  Tally tally;
  const Stack* stack = nullptr;
};

struct Profile {
  std::vector<Frame> frames;
  // Largest first. Several may read the same.
  std::vector<Trace> traces;
  Tally total;
};

enum class EmptyStacks { kDrop, kKeep };

Profile BuildProfile(const Snapshot& snapshot, Tally Stack::* figures,
                     EmptyStacks empty = EmptyStacks::kDrop);

inline Profile BuildProfile(const Snapshot& snapshot, View view) {
  return BuildProfile(snapshot, TraitsOf(view).tally);
}

// Traces that read the same, under the frames of the largest of them.
struct MergedTrace {
  const std::vector<uint32_t>* frames;
  Tally tally;
};

enum class MergeBy { kName, kNameAndLine };

// Largest first.
std::vector<MergedTrace> MergeTraces(const Profile& profile, MergeBy detail);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_PROFILE_H_
