// Constants of the snapshot file that its writer and its readers share.

#ifndef HELDMEM_SCHEMA_FORMAT_H_
#define HELDMEM_SCHEMA_FORMAT_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace heldmem {

inline constexpr std::string_view kHeldmemVersion = "0.1.0";
inline constexpr uint32_t kFormatVersion = 1;

// No reader accepts more, zipped or not.
inline constexpr size_t kMaxSnapshotBytes = 256 << 20;

// A file is named PROGRAM-PID-START-SEQ-REASON and this. PROGRAM may hold
// dashes; PID, START and SEQ are decimal.
inline constexpr std::string_view kSnapshotSuffix = ".pb.gz";

// The default folder is this and the effective user id, in $TMPDIR or /tmp.
inline constexpr std::string_view kDefaultFolderPrefix = "heldmem-";

// The outermost frame of a stack that is not whole.
inline constexpr std::string_view kTruncatedMarker = "[truncated]";
inline constexpr std::string_view kBrokenMarker = "[broken stack]";
// The JVM could not walk its frames, as during a garbage collection.
inline constexpr std::string_view kNoJavaFramesMarker = "[Java frames unknown]";

// A Java frame whose method could not be named.
inline constexpr std::string_view kUnknownMethodName = "[unknown Java method]";

inline constexpr std::string_view kUnknownFunctionName =
    "[unknown Python function]";

// Each is the only frame of mappings that serve all of a runtime's code.
inline constexpr std::string_view kPythonArenasName = "[Python's arenas]";
inline constexpr std::string_view kPythonStacksName = "[Python's call stacks]";
inline constexpr std::string_view kGoHeapName = "[Go's heap]";
// Likewise of what malloc had given out before heldmem came.
inline constexpr std::string_view kOlderMemoryName =
    "[allocated before attaching]";

// A frame of generated code that nothing names.
inline constexpr std::string_view kGeneratedCodeName = "[generated code]";

}  // namespace heldmem

#endif  // HELDMEM_SCHEMA_FORMAT_H_
