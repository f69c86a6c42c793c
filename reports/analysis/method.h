// Reads the names of Java and Python frames, and those that runtimes put in
// perf maps.

#ifndef HELDMEM_REPORTS_ANALYSIS_METHOD_H_
#define HELDMEM_REPORTS_ANALYSIS_METHOD_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "reports/analysis/frame_role.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// A function of a language that is interpreted, or compiled at run time.
struct Method {
  FrameRole role = FrameRole::kStub;  // Or one for which IsMethod holds.
  std::string label;                  // "Inflater.inflate".
  // "java.util.zip.Inflater.inflate", in any dialect; empty if not Java.
  std::string java_name;
  // Where the name itself says so.
  std::string_view file;
  uint32_t line = 0;
};

inline constexpr std::string_view kFfmLinkerPackage =
    "jdk.internal.foreign.abi.";

// `kind` is kJava, kPython or kGenerated. The result points into `name`. Only a
// Python function's role depends on its `file`.
Method ParseMethod(FrameKind kind, std::string_view name,
                   std::string_view file = "");

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_METHOD_H_
