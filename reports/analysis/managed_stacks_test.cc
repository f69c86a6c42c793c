// The analyses of stacks from the JVM and other runtimes.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "reports/analysis/method.h"
#include "reports/analysis/sites.h"
#include "reports/analysis/unknown_callers.h"
#include "reports/snapshot/fixtures.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

// Each stack is its frames, joined by '|', and its bytes.
Snapshot SnapshotOf(const std::vector<std::pair<std::string, int>>& stacks,
                    Jvm jvm = Jvm::kHotspot) {
  Snapshot snapshot = EmptySnapshot();
  snapshot.process.jvm = jvm;
  for (const auto& [stack, bytes] : stacks) {
    const std::vector<std::string_view> frames = Split(stack, "|");
    AddStack(snapshot, {frames.begin(), frames.end()}, bytes);
  }
  return snapshot;
}

Sites SitesOf(const Snapshot& snapshot) {
  const Profile profile = BuildProfile(snapshot, View::kHeld);
  return FindSites(profile, FindJvmPurposes(profile, snapshot.process.jvm),
                   kSitesForMainHolders);
}

Site SiteOf(const std::string& stack) {
  return SitesOf(SnapshotOf({{stack, 100}})).top.at(0);
}

TEST(Method, ReadsEachDialect) {
  const std::map<FrameRole, std::string_view> authors = {
      {FrameRole::kUserMethod, "user"},
      {FrameRole::kLibraryMethod, "library"},
      {FrameRole::kPlatformMethod, "platform"},
      {FrameRole::kStub, "nobody"}};
  for (const auto& [name, expected] :
       Cases{{"JS:*foo /my app/x.js:3:20", "user foo /my app/x.js:3"},
             {"LazyCompile:~get size /x.js:7", "user get size /x.js:7"},
             {"JS:^ file:///x.mjs:1:1", "user <anonymous> file:///x.mjs:1"},
             {"JS:~alloc node:buffer:9:1", "platform alloc node:buffer:9"},
             {"JS:+f /node_modules/a.js:2:1", "library f /node_modules/a.js:2"},
             {"Builtin:CEntry", "nobody Builtin:CEntry :0"},
             {"py::A.bar:/app/y.py", "user A.bar /app/y.py:0"},
             {"py::f:<frozen os>", "platform f <frozen os>:0"},
             {"py::f:/lib/python3.13/site-packages/a.py",
              "library f /lib/python3.13/site-packages/a.py:0"},
             {"com/sun/crypto/provider/AESCrypt.makeSessionKey([B)V_scorching",
              "platform AESCrypt.makeSessionKey :0"},
             {"java.lang.String a.B.c(int, a.D)", "user B.c :0"},
             {"void a.B$$Lambda/0x00007f.run()", "nobody B$$Lambda.run :0"},
             {"instance void [App] Shop.Cache`1[T]::Add(int32)[Optimized]",
              "user Cache.Add :0"},
             {"Interpreter", "nobody Interpreter :0"},
             {"my trace 7", "user my trace 7 :0"}}) {
    const Method method = ParseMethod(FrameKind::kGenerated, name);
    EXPECT_EQ(fmt::format("{} {} {}:{}", authors.at(method.role), method.label,
                          method.file, method.line),
              expected);
  }
}

TEST(ManagedSites, PassOverAClassLoaderAndStopAtAPool) {
  const std::string define =
      "java!java.lang.ClassLoader.defineClass|java!a.Loader.define|java!a."
      "Loader.";
  EXPECT_EQ(SiteOf(define + "load|java!a.Rules.compile").name, "Rules.compile");
  EXPECT_EQ(SiteOf(define + "main").name, "Loader.define");

  const Site pool = SiteOf(
      "java!io.netty.buffer.AdaptivePoolingAllocator$Magazine."
      "newChunkAllocation|"
      "java!a.Codec.encode");
  EXPECT_THAT(pool.name, HasSubstr("newChunkAllocation"));
  EXPECT_THAT(pool.path.callers, ElementsAre());
}

TEST(ManagedSites, AreTheUsersMethod) {
  for (const auto& [stack, expected] :
       Cases{{"libjvm.so!Unsafe_AllocateMemory0|java!sun.misc.Unsafe."
              "allocateMemory|java!io.netty.buffer.PoolArena.allocate|java!a."
              "Codec.encode|java!a.Codec$$Lambda.0x01.run|java!java.util.List."
              "forEach|java!a.Main.main",
              "/PoolArena.allocate/Codec.encode < Main.main"},
             {"java!java.nio.ByteBuffer.allocateDirect|java!io.netty.buffer."
              "PoolArena.allocate|java!java.lang.Thread.run",
              "/ByteBuffer.allocateDirect/PoolArena.allocate"},
             {"libz.so+0x1|java!java.util.zip.Inflater.inflate|java!java.lang."
              "Thread.run",
              "/[libz.so]/Inflater.inflate < Thread.run"},
             {"libjvm.so!jni_GetStringUTFChars|Java_a_B_open|java!a.B.open",
              "/jni_GetStringUTFChars/B.open"},
             {"deflateInit2_|zlib_compressobj|cfunction_call|_PyEval_"
              "EvalFrameDefault|perf!py::pack:/"
              "y.py|_PyEval_EvalFrameDefault|perf!py::serve:/"
              "y.py|pymain_run_file",
              "/zlib_compressobj/pack < serve"},
             {"Allocate|v8::internal::Heap::New|perf!Builtin:CEntry|perf!JS:~"
              "alloc node:buffer:9:1|perf!JS:*keep /x.js:2:1",
              "Allocate/alloc/keep"}}) {
    const Site site = SiteOf(stack);
    std::string row = site.native_callee + "/" + site.callee + "/" + site.name;
    for (const std::string& caller : site.path.callers) row += " < " + caller;
    EXPECT_EQ(row, expected);
  }
}

TEST(ManagedSites, AreOneRowForOneCall) {
  const std::string call = "java!java.util.zip.Inflater.<init>|java!A.f";
  const Sites sites =
      SitesOf(SnapshotOf({{call, 1}, {"inflateInit2_|" + call, 9}}));
  ASSERT_EQ(sites.top.size(), 1);
  EXPECT_EQ(sites.top[0].native_callee, "inflateInit2_");
}

TEST(ManagedSites, StillGetAHintWithoutJavaFrames) {
  const Site site = SiteOf(
      "inflateInit2_|Java_java_util_zip_Inflater_init|[generated "
      "code]|JavaCalls::call|JavaMain");
  EXPECT_EQ(site.hint.kind, "inflater");
  EXPECT_EQ(site.path.callers.back(), "[generated code]");
}

TEST(ManagedSites, IgnoreWhichCompilerMadeTheCode) {
  const Sites sites = SitesOf(
      SnapshotOf({{"perf!JS:~f /x.js:2:1", 1}, {"perf!JS:*f /x.js:2:1", 2}}));
  EXPECT_EQ(sites.top.size(), 1);
}

TEST(JvmPurposes, AreFoundWithOrWithoutSymbols) {
  for (const auto& [stack, expected] : Cases{
           {"libjvm.so!Arena::grow|libjvm.so!Compile::Compile", "compiler"},
           {"libjvm.so!ZHeap::ZHeap|libjvm.so!JNI_CreateJavaVM", "gc"},
           {"libzip.so!ZIP_Open|libjvm.so!ClassLoader::open", "class_loading"},
           {"libjvm.so!JVM_StartThread|java!a.B.c", "threads"},
           {"libjvm.so!JfrStorage::initialize", "jfr"},
           {"libjvm.so!jvmti_GetClassMethods|libjvm.so!ClassLoader::f",
            "jvmti"},
           {"libjvm.so+0x1|libjvm.so!JNI_CreateJavaVM|main", "start_up"},
           {"libjvm.so+0x1|[generated code]|libjvm.so!JNI_CreateJavaVM",
            "start_up"},
           {"libjvm.so!OopMapCache::lookup|[thread VM Thread]", "other"},
           {"libjvm.so+0x1|libc.so.6+0x1|[thread C1 CompilerThre]", "compiler"},
           {"libjvm.so+0x1|java!java.lang.ClassLoader.defineClass1",
            "class_loading"},
           {"libjvm.so+0x1|java!a.B.c", "other"},
           // The program's memory, or perhaps so.
           {"libjvm.so!Unsafe_AllocateMemory|[Java frames unknown]", ""},
           {"libjvm.so+0x1|java!jdk.internal.misc.Unsafe.allocateMemory0", ""},
           {"libjvm.so+0x1|java!sun.misc.Unsafe.reallocateMemory", ""},
           {"libjvm.so+0x1|[Java frames unknown]", ""},
           {"libjvm.so+0x1|Java_a_B_open|java!a.B.open", ""},
           {"init|ld-linux.so!dlopen|libjvm.so!JVM_LoadLibrary", ""},
           {"libzip.so!inflate|[generated code]|libjvm.so!JavaCalls::call",
            ""}}) {
    const auto purpose = SiteOf(stack).jvm_purpose;
    EXPECT_EQ(purpose ? NamesOf(*purpose).key : "", expected) << stack;
  }
  const Snapshot openj9 = SnapshotOf({{"libjvm.so!JVM_GC", 1}}, Jvm::kOtherJvm);
  EXPECT_FALSE(SitesOf(openj9).top.at(0).jvm_purpose);
}

UnknownCallers UnknownIn(const std::string& stack, Jvm jvm) {
  const Snapshot snapshot = SnapshotOf({{stack, 100}}, jvm);
  const Profile profile = BuildProfile(snapshot, View::kHeld);
  return FindUnknownCallers(snapshot, profile, FindJvmPurposes(profile, jvm));
}

TEST(UnknownCallers, AreThoseThatNoFrameIdentifies) {
  for (const char* stack :
       {"inflate|[Java frames unknown]", "inflate|[generated code]",
        "inflate|java![unknown Java method]",
        "inflate|[generated code]|libjvm.so!JavaCalls::call|JavaMain",
        "inflate|[generated code]|libjvm.so+0x1|JavaMain",
        "xmalloc|libz.so+0x1|[broken stack]", ""}) {
    EXPECT_EQ(UnknownIn(stack, Jvm::kHotspot).tally.bytes, 100) << stack;
  }
  for (const char* stack :
       {"inflate|java!a.B.c|[truncated]", "inflate|[generated code]|perf!f",
        "callback|[generated code]|main", "parse|[broken stack]", "libz.so+0x1",
        "libjvm.so!ClassLoader::load|[Java frames unknown]"}) {
    EXPECT_EQ(UnknownIn(stack, Jvm::kHotspot).tally.bytes, 0) << stack;
  }
}

TEST(UnknownCallers, ComeWithTheRuntimesFlag) {
  for (const auto& [stack, flag] :
       Cases{{"node!f|[generated code]", "--perf-basic-prof"},
             {"libnode.so.108!Builtins_InterpreterEntryTrampoline",
              "--perf-basic-prof"},
             {"python3.13!_PyEval_EvalFrameDefault", "-X perf"},
             {"libcoreclr.so!f|[generated code]", "DOTNET_PerfMapEnabled=1"},
             {"f|[generated code]", "/tmp/perf-PID.map"}}) {
    EXPECT_THAT(UnknownIn(stack, Jvm::kNoJvm).advice, HasSubstr(flag));
  }
  EXPECT_THAT(UnknownIn("[generated code]", Jvm::kOtherJvm).advice,
              HasSubstr("-Xjit:perfTool"));
  EXPECT_THAT(UnknownIn("[generated code]", Jvm::kHotspotOff).advice,
              HasSubstr("HELDMEM_JVM"));
  EXPECT_EQ(UnknownIn("[generated code]", Jvm::kHotspot).advice, "");
  EXPECT_EQ(UnknownIn("node!f|perf!JS:*f /x.js:1:1", Jvm::kNoJvm).advice, "");
}

TEST(Hints, NameTheOutermostWellKnownLayer) {
  const std::string unsafe = "java!jdk.internal.misc.Unsafe.allocateMemory0|";
  const std::string direct = unsafe + "java!java.nio.DirectByteBuffer.<init>|";
  for (const auto& [stack, kind] :
       Cases{{unsafe, "unsafe"},
             {direct, "direct_buffer"},
             {direct +
                  "java!shaded.io.netty.buffer.PoolArena$DirectArena.newChunk",
              "netty_pool"},
             {unsafe + "java!jdk.internal.foreign.ArenaImpl.allocate",
              "ffm_arena"},
             {"deflateInit2_|java!java.util.zip.Deflater.<init>", "deflater"},
             {"deflateInit2_", "zlib"},
             {"java!jdk.internal.foreign.abi.DowncallStub.invoke", "ffm_call"},
             {"ZSTD_createDCtx|librocksdbjni123.so+0x1", "rocksdb"},
             {"ZSTD_createDCtx", "zstd"},
             {"java!a.NotUnsafe.allocateMemory", ""},
             {"java!a.Listener.onFlush|java!org.rocksdb.RocksDB.flush", ""}}) {
    EXPECT_EQ(SiteOf(stack + "|java!a.B.c").hint.kind, kind) << stack;
  }
  EXPECT_THAT(SiteOf("java!java.util.zip.Inflater.inflate|java!java.util.zip."
                     "InflaterInputStream.read|java!java.util.zip."
                     "GZIPInputStream.read|java!a.B.c")
                  .hint.text,
              HasSubstr("each GZIPInputStream"));
}

std::vector<std::string> MainHoldersOf(const Snapshot& snapshot) {
  std::vector<std::string> found;
  for (const MainHolder& holder :
       FindMainHolders(SitesOf(snapshot), TotalOf(snapshot, View::kHeld))) {
    found.push_back(fmt::format("{} {}", holder.name, holder.tally.bytes));
  }
  return found;
}

TEST(MainHolders, GiveAnInflatersWindowToItsConstructor) {
  const std::string window =
      "java!java.util.zip.Inflater.inflate|java!A.drain|java!A.leak";
  EXPECT_THAT(MainHoldersOf(SnapshotOf(
                  {{window, 80},
                   {"java!java.util.zip.Inflater.<init>|java!A.leak", 18}})),
              ElementsAre("A.leak 98"));
  EXPECT_THAT(MainHoldersOf(SnapshotOf(
                  {{window, 80},
                   {"java!sun.misc.Unsafe.allocateMemory|java!A.leak", 18}})),
              ElementsAre("A.drain 80", "A.leak 18"));
}

}  // namespace
}  // namespace heldmem::reports
