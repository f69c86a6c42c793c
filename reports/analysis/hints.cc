#include "reports/analysis/hints.h"

#include <algorithm>
#include <array>
#include <vector>

#include "reports/analysis/linked_allocator.h"
#include "reports/analysis/method.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

struct HintRule {
  std::string_view kind;
  // Any of these, at the start of a name or after a dot in it, since Java
  // libraries are often shaded under a prefix.
  std::array<std::string_view, 5> signs;
  std::string_view text;
};

constexpr std::string_view kDeflaterHint = "deflater";

// The first match wins, so a library comes before what it is built on.
constexpr HintRule kRules[] = {
    {"rocksdb",
     {"org.rocksdb.", "rocksdb::", "librocksdb"},
     "This is RocksDB's memory. Block caches and memtables grow to their "
     "configured sizes; iterators, batches and options stay until closed."},
    {kInflaterHint,
     {"java.util.zip.Inflater.", "Java_java_util_zip_Inflater_"},
     "These are zlib's buffers for Inflaters. If they keep growing, look for a "
     "missing end()."},
    {kDeflaterHint,
     {"java.util.zip.Deflater.", "Java_java_util_zip_Deflater_"},
     "These are zlib's buffers for Deflaters. If they keep growing, look for a "
     "missing end()."},
    {"zstd",
     {"com.github.luben.zstd.", "ZSTD_", "libzstd"},
     "These are zstd contexts, each held until its stream or context is "
     "closed. If they keep growing, look for one that is left open."},
    {"nio_buffer_cache",
     {"sun.nio.ch.Util.getTemporaryDirectBuffer"},
     "These are direct buffers that NIO caches in each thread for I/O on heap "
     "buffers. -Djdk.nio.maxCachedBufferSize limits the size of those kept."},
    {kDirectBufferHint,
     {"java.nio.DirectByteBuffer.<init>", "java.nio.ByteBuffer.allocateDirect"},
     "These are direct buffers, freed only when a GC finds them unreachable. "
     "-XX:MaxDirectMemorySize bounds them."},
    {"ffm_call",
     {kFfmLinkerPackage},
     "A C function called through FFM allocated this. No arena owns it, so it "
     "stays until C code frees it."},
    {"ffm_arena",
     {"jdk.internal.foreign.", "java.lang.foreign."},
     "These are FFM segments, held until their Arena is closed. An automatic "
     "one waits for a GC; the global one never frees."},
    {"unsafe",
     {"Unsafe.allocateMemory", "Unsafe.reallocateMemory",
      "Unsafe_AllocateMemory", "Unsafe_ReallocateMemory"},
     "This is from Unsafe: only freeMemory returns it, never a GC."},
    {"jni_reference",
     {"jni_NewGlobalRef", "jni_NewWeakGlobalRef"},
     "These are JNI global references, each held until native code deletes "
     "it."},
    {"jni_copy",
     {"jni_Get"},
     "These are copies of Java strings or arrays made for JNI code, each held "
     "until the matching Release call."},
    {"sqlite_statement",
     {"sqlite3_prepare"},
     "These are SQLite statements, each held until sqlite3_finalize. If they "
     "keep growing, look for a path that skips it."},
    {"array_buffer",
     {"node::NodeArrayBufferAllocator"},
     "These are Buffers and ArrayBuffers, freed only when V8's collector finds "
     "them unreachable. They are a leak if they outlive its collections."},
    {"arrow",
     {"arrow::"},
     "These are Arrow's buffers. One stays whole while any array, table or "
     "slice refers to a part of it."},
    {"zlib",
     {"inflateInit", "deflateInit", "updatewindow"},
     "These are zlib's buffers, held until inflateEnd or deflateEnd. If they "
     "keep growing, look for an unclosed stream."},
};

bool Shows(std::string_view name, std::string_view sign) {
  const size_t at = sign.empty() ? std::string_view::npos : name.find(sign);
  return at == 0 || (at != std::string_view::npos && name[at - 1] == '.');
}

// The site and what it called. Without Java frames the site is inside a native
// library, and only the JNI function above it tells which class owns the
// memory.
std::span<const uint32_t> RelevantFrames(const Profile& profile,
                                         std::span<const uint32_t> stack,
                                         size_t site) {
  for (size_t i = site;
       i < stack.size() && IsNative(profile.frames[stack[i]].kind); ++i) {
    if (profile.frames[stack[i]].name.starts_with("Java_")) {
      return stack.first(i + 1);
    }
  }
  return stack.first(site + 1);
}

// The outermost of the JDK's classes that own an Inflater or Deflater.
std::string_view StreamClassIn(const std::vector<std::string>& names) {
  std::string_view stream;
  for (const std::string_view name : names) {
    if (!StartsWithAny(name, {"java.util.zip.", "java.util.jar."})) continue;
    std::string_view type = name.substr(0, name.rfind('.'));
    type.remove_prefix(type.find_last_of(".$") + 1);
    if (type.ends_with("Stream")) stream = type;
    if (name.ends_with("File.getInputStream")) stream = "zip entry's stream";
  }
  return stream;
}

}  // namespace

Hint HintFor(const Profile& profile, std::span<const uint32_t> stack,
             size_t site) {
  if (profile.frames[stack[site]].author == Author::kPool) {
    return {kPoolHint,
            "These are chunks of Netty's buffer pool. Whoever needed a new "
            "chunk is not the culprit. If they keep growing, a "
            "ByteBuf.release() is missing: "
            "-Dio.netty.leakDetection.level=paranoid logs where."};
  }
  std::vector<std::string> names;
  for (const uint32_t id : RelevantFrames(profile, stack, site)) {
    const Frame& frame = profile.frames[id];
    if (IsMethod(frame.role)) {
      names.push_back(ParseMethod(frame.kind, frame.name).java_name);
    } else {
      names.emplace_back(frame.name);
      names.emplace_back(BaseName(frame.module));
    }
  }
  const auto* rule =
      std::ranges::find_if(kRules, [&](const HintRule& candidate) {
        return std::ranges::find_first_of(names, candidate.signs, Shows) !=
               names.end();
      });
  if (rule == std::end(kRules)) return {};
  const std::string_view stream = StreamClassIn(names);
  if (IsAny(rule->kind, {kInflaterHint, kDeflaterHint}) && !stream.empty()) {
    return {rule->kind,
            "These are zlib's buffers for each " + std::string(stream) +
                ". If they keep growing, look for a missing close()."};
  }
  return {rule->kind, std::string(rule->text)};
}

std::string_view HowToSeeObjects(Python python) {
  if (python == Python::kPythonFrames) {
    return "To see who makes them, unset HELDMEM_PYTHON=frames.";
  }
  return python == Python::kPythonWhole
             ? "Any HELDMEM_SAMPLE, such as 512K, has all of them watched, at "
               "more cost."
             : "PYTHONMALLOC=malloc lets heldmem see who makes them.";
}

std::string HintForMappings(const std::vector<std::string>& frames) {
  const std::string_view caller = frames.empty() ? "" : frames.front().c_str();
  // A stripped frame is named after its file.
  if (StartsWithAny(caller, {"_PyObject_Arena", "_PyMem_Arena"}) ||
      (ContainsAny(caller, {"+0x"}) && ContainsAny(caller, {"python"}))) {
    return "If these are Python's small objects, PYTHONMALLOC=malloc lets "
           "heldmem see each one.";
  }
  if (std::ranges::any_of(frames, [](std::string_view frame) {
        return !LinkedAllocatorOf(frame, "").empty();
      })) {
    return "To see who holds it, build with the system's allocator (in Rust, "
           "without "
           "#[global_allocator]), and let `heldmem run --backend` supply "
           "jemalloc or mimalloc.";
  }
  if (std::ranges::any_of(frames, [](std::string_view frame) {
        return frame == "sun.nio.ch.FileChannelImpl.map";
      })) {
    return "A MappedByteBuffer is unmapped only once a collection finds it "
           "unreachable: closing its channel does nothing. Map each file once, "
           "or drop the buffers. From JDK 22, map into an Arena and close "
           "that.";
  }
  return caller.starts_with("v8::")
             ? "This is V8's heap: --max-old-space-size bounds it, and a heap "
               "snapshot shows what is in it."
             : "";
}

Hint HintFor(JvmPurpose purpose) {
  if (purpose != JvmPurpose::kCompiler) return {};
  return {"compiler_arenas",
          "Most of this is usually compiler arenas, freed seconds after a "
          "compilation. See whether a later snapshot has them."};
}

}  // namespace heldmem::reports
