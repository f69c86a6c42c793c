#include "reports/analysis/unknown_callers.h"

#include <algorithm>
#include <span>

#include "schema/format.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

enum class Caller {
  kMethod,
  kNative,
  kInterpreted,  // Native too, but a flag would name the function above it.
  kUnnamedCode,
  kLost,
};

Caller CallerOf(const Profile& profile, std::span<const uint32_t> stack) {
  if (stack.empty()) return Caller::kLost;
  bool identified = false;
  bool interpreted = false;
  bool in_unnamed_code = false;
  // Beyond generated code, a runtime's entry point and its callers are the same
  // for every stack, and so identify nobody.
  bool left_runtime = false;
  for (const uint32_t id : stack) {
    const Frame& frame = profile.frames[id];
    if (IsMethod(frame.role)) return Caller::kMethod;
    left_runtime |= in_unnamed_code &&
                    StartsWithAny(BaseName(frame.module),
                                  {"libjvm.so", "libj9", "libcoreclr.so"});
    if (frame.role == FrameRole::kStub ||
        frame.name == "Builtins_InterpreterEntryTrampoline") {
      in_unnamed_code = true;
    } else if (frame.role == FrameRole::kInterpreter) {
      identified = true;
      interpreted |= StartsWithAny(
          frame.name, {"_PyEval_EvalFrame", "rb_vm_exec", "vm_exec"});
      left_runtime |= in_unnamed_code;
    } else if (frame.role == FrameRole::kCaller) {
      identified = true;
      in_unnamed_code &= left_runtime;
    }
  }
  const std::string_view last = profile.frames[stack.back()].name;
  if (last == kNoJavaFramesMarker) return Caller::kLost;
  if (in_unnamed_code) return Caller::kUnnamedCode;
  if (last == kBrokenMarker && !identified) return Caller::kLost;
  return interpreted ? Caller::kInterpreted : Caller::kNative;
}

bool HasModule(const Snapshot& snapshot, Words prefixes) {
  return std::ranges::any_of(snapshot.mappings, [&](const Mapping& mapping) {
    return StartsWithAny(BaseName(snapshot.strings[mapping.path]), prefixes);
  });
}

// `some_named` shows that the runtime already writes a perf map.
std::string_view AdviceFor(const Snapshot& snapshot, bool some_named) {
  switch (snapshot.process.jvm) {
    case Jvm::kHotspot:
      return "";
    case Jvm::kHotspotOff:
      return "To name Java methods, unset HELDMEM_JVM=off.";
    case Jvm::kHotspotUnreached:
      return "Java methods have no names: the JVM was still starting, or "
             "refused heldmem access.";
    case Jvm::kOtherJvm:
      return some_named ? ""
                        : "To name compiled Java methods, start OpenJ9 with "
                          "-Xjit:perfTool.";
    case Jvm::kNoJvm:
      break;
  }
  if (HasModule(snapshot, {"node", "libnode"})) {
    return some_named ? "To name interpreted JavaScript functions too, start "
                        "Node with --interpreted-frames-native-stack."
                      : "To name JavaScript functions, start Node with "
                        "--perf-basic-prof --interpreted-frames-native-stack.";
  }
  if (snapshot.process.python == Python::kPythonOff) {
    return "To name Python functions, unset HELDMEM_PYTHON=off.";
  }
  if (some_named) return "";
  if (HasModule(snapshot, {"ruby", "libruby"})) {
    return "To name Ruby methods, start Ruby 3.3 or later with --yjit-perf. "
           "Only "
           "those that have been compiled are named.";
  }
  if (HasModule(snapshot, {"libcoreclr"})) {
    return "To name .NET methods, set DOTNET_PerfMapEnabled=1.";
  }
  if (HasModule(snapshot, {"python", "libpython"})) {
    const Python python = snapshot.process.python;
    if (python != Python::kNoPython && python != Python::kOtherPython) {
      return "";
    }
    return "To name Python functions, start Python 3.12 or later with -X perf.";
  }
  return "To name generated code, have its runtime write a perf map, "
         "/tmp/perf-PID.map.";
}

}  // namespace

UnknownCallers FindUnknownCallers(const Snapshot& snapshot,
                                  const Profile& profile,
                                  const JvmPurposes& purposes) {
  UnknownCallers unknown;
  uint64_t nameable_bytes = 0;
  bool some_named = false;
  for (size_t i = 0; i < profile.traces.size(); ++i) {
    if (purposes[i]) continue;
    const Trace& trace = profile.traces[i];
    const Caller caller = CallerOf(profile, trace.frames);
    some_named |= caller == Caller::kMethod;
    if (caller == Caller::kUnnamedCode || caller == Caller::kLost) {
      unknown.tally += trace.tally;
    }
    if (caller == Caller::kUnnamedCode || caller == Caller::kInterpreted) {
      nameable_bytes += trace.tally.bytes;
    }
  }
  // A runtime allocates a little before it starts to name its functions.
  if (nameable_bytes > profile.total.bytes / (some_named ? 5 : 100)) {
    unknown.advice = AdviceFor(snapshot, some_named);
  }
  return unknown;
}

}  // namespace heldmem::reports
