#include "reports/analysis/jvm_purpose.h"

#include <algorithm>
#include <span>

#include "reports/analysis/method.h"
#include "util/file.h"
#include "util/lists.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

using Purpose = std::optional<JvmPurpose>;
using enum JvmPurpose;

// As ZHeap does with "Z", and Zero does not.
bool HasInitials(std::string_view name, std::string_view initials) {
  return name.size() > initials.size() && name.starts_with(initials) &&
         name[initials.size()] >= 'A' && name[initials.size()] <= 'Z';
}

// Only each subsystem's entry points and main classes are needed: whatever they
// call has one of them further out. The JVM_ names survive stripping.
Purpose PurposeOfFunction(std::string_view name) {
  if (StartsWithAny(name, {"Jfr", "jfr_", "JFR"})) return kJfr;
  if (StartsWithAny(name, {"Jvmti", "jvmti_", "VM_RedefineClasses"})) {
    return kJvmti;
  }
  if (StartsWithAny(name, {"Compil", "C2Compiler", "JVMCI", "ciEnv", "nmethod",
                           "CodeCache", "CodeBuffer", "Deoptimization",
                           "AdapterHandlerLibrary", "DependencyContext"})) {
    return kCompiler;
  }
  if (HasInitials(name, "PS") || HasInitials(name, "Z") ||
      HasInitials(name, "X") ||
      StartsWithAny(name, {"G1",
                           "Shenandoah",
                           "Epsilon",
                           "CMS",
                           "ConcurrentMark",
                           "ParallelScavenge",
                           "ParCompaction",
                           "ParNew",
                           "DefNew",
                           "Tenured",
                           "Serial",
                           "GenCollectedHeap",
                           "CollectedHeap",
                           "CardTable",
                           "HeapRegion",
                           "GCTask",
                           "GangWorker",
                           "WorkerThread",
                           "StringDedup",
                           "ReferenceProcessor",
                           "VM_GC",
                           "VM_G1",
                           "Universe::initialize_heap",
                           "JVM_GC"})) {
    return kGc;
  }
  if (StartsWithAny(name, {"ClassFileParser", "ClassLoader", "classLoader_",
                           "KlassFactory", "SystemDictionary", "Dictionary",
                           "SymbolTable", "InstanceKlass::link", "LinkResolver",
                           "ConstantPool", "Verifier", "Metaspace",
                           "metaspace::", "Modules::", "JVM_Define",
                           "JVM_LookupDefineClass", "JVM_FindClass"})) {
    return kClassLoading;
  }
  if (StartsWithAny(
          name, {"Thread::Thread", "JavaThread::JavaThread",
                 "os::create_thread", "os::create_attached_thread",
                 "attach_current_thread", "Threads::add", "ThreadsSMR",
                 "ObjectSynchronizer", "LightweightSynchronizer", "ParkEvent",
                 "JVM_StartThread", "JVM_Monitor"})) {
    return kThreads;
  }
  return std::nullopt;
}

// "[thread C2 CompilerThre]".
Purpose PurposeOfThread(std::string_view name) {
  name.remove_prefix(name.find(' ') + 1);
  if (StartsWithAny(name, {"C1 ", "C2 ", "JVMCI", "Sweeper"})) return kCompiler;
  if (HasInitials(name, "Z") || HasInitials(name, "X") ||
      StartsWithAny(name, {"GC ", "G1 ", "ParGC", "CMS ", "Gang worker",
                           "Shenandoah", "StringDedup"})) {
    return kGc;
  }
  return name.starts_with("JFR") ? Purpose(kJfr) : std::nullopt;
}

// For the Java method that called into the JVM.
Purpose PurposeOfMethod(std::string_view name) {
  if (name.starts_with("jdk.jfr.")) return kJfr;
  if (name.starts_with("sun.instrument.")) return kJvmti;
  if (name.starts_with("java.lang.Thread.")) return kThreads;
  if (StartsWithAny(name, {"java.lang.ClassLoader.", "java.lang.Class.",
                           "java.lang.Module.", "jdk.internal.loader."})) {
    return kClassLoading;
  }
  return std::nullopt;
}

// What one frame says.
struct FrameEvidence {
  enum class Code {
    kHotSpot,
    kLauncher,
    kSupport,  // A library that HotSpot itself uses.
    kProfiler,
    kForeign,  // Any other native code.
    kNotNative,
  };

  Code code = Code::kNotNative;
  Purpose purpose;
  bool for_caller = false;
  bool creates_jvm = false;
};
using Code = FrameEvidence::Code;

Code CodeOf(std::string_view module) {
  if (module == "libjvm.so") return Code::kHotSpot;
  if (module == "libjli.so") return Code::kLauncher;
  if (module == "libheldmem.so") return Code::kProfiler;
  return StartsWithAny(module,
                       {"libc.so", "libc-", "ld-", "libdl", "libpthread",
                        "libstdc++", "libz.so", "libzip.so", "libjimage.so",
                        "libjava.so", "libverify.so"})
             ? Code::kSupport
             : Code::kForeign;
}

FrameEvidence ClueOf(const Frame& frame) {
  FrameEvidence clue;
  if (IsNative(frame.kind)) {
    clue.code = CodeOf(BaseName(frame.module));
    // heldmem asks for method ids through JVMTI.
    if (clue.code == Code::kProfiler) clue.purpose = kJvmti;
    if (clue.code != Code::kHotSpot) return clue;
    clue.purpose = PurposeOfFunction(frame.name);
    clue.for_caller = AllocatesForCaller(frame.name);
    clue.creates_jvm = frame.name.starts_with("JNI_CreateJavaVM");
  } else if (frame.kind == FrameKind::kThread) {
    clue.purpose = PurposeOfThread(frame.name);
  } else if (IsMethod(frame.role)) {
    const std::string name = ParseMethod(frame.kind, frame.name).java_name;
    clue.purpose = PurposeOfMethod(name);
    clue.for_caller = StartsWithAny(name, {"jdk.internal.misc.Unsafe.",
                                           "sun.misc.Unsafe."}) &&
                      ContainsAny(name, {"allocateMemory"});
  }
  return clue;
}

class Classifier {
 public:
  explicit Classifier(const Profile& profile)
      : frames_(profile.frames), clues_(Map(frames_, ClueOf)) {}

  Purpose Classify(std::span<const uint32_t> stack) const {
    const auto first_outside = [&](auto codes) {
      return std::ranges::find_if(
          stack, [&](uint32_t id) { return !codes(clues_[id].code); });
    };
    const auto owner =
        first_outside([](Code code) { return code == Code::kSupport; });
    if (owner == stack.end()) return std::nullopt;
    const Code code = clues_[*owner].code;
    if (code == Code::kForeign || code == Code::kProfiler) return std::nullopt;
    const bool starting = std::ranges::any_of(
        stack, [&](uint32_t id) { return clues_[id].creates_jvm; });
    if (code == Code::kNotNative && !starting) return std::nullopt;

    // The JVM's frames end at whatever called into it.
    const auto caller = first_outside([](Code inner) {
      return inner != Code::kForeign && inner != Code::kNotNative;
    });
    const std::span<const uint32_t> inside(stack.begin(), caller);
    if (!starting && MayBeForCaller(inside, stack)) return std::nullopt;
    for (const uint32_t id : inside) {
      if (clues_[id].purpose) return clues_[id].purpose;
    }
    if (frames_[stack.back()].kind == FrameKind::kThread &&
        clues_[stack.back()].purpose) {
      return clues_[stack.back()].purpose;
    }
    if (caller != stack.end() && clues_[*caller].purpose) {
      return clues_[*caller].purpose;
    }
    return starting || code == Code::kLauncher ? kStartUp : kOther;
  }

 private:
  // Whether the frames `inside` the JVM, with which `stack` starts, may be
  // those of Unsafe.allocateMemory or of a JNI function that hands out memory.
  bool MayBeForCaller(std::span<const uint32_t> inside,
                      std::span<const uint32_t> stack) const {
    const auto through_caller =
        stack.first(std::min(inside.size() + 1, stack.size()));
    if (std::ranges::any_of(through_caller, [&](uint32_t id) {
          return clues_[id].for_caller;
        })) {
      return true;
    }
    // Those functions are at most this far from malloc.
    constexpr size_t kMaxDepth = 4;
    if (inside.size() == stack.size() || inside.size() > kMaxDepth ||
        std::ranges::any_of(inside, [&](uint32_t id) {
          return frames_[id].kind != FrameKind::kStripped ||
                 clues_[id].code != Code::kHotSpot;
        })) {
      return false;
    }
    // Without symbols, only a Java caller or a JVM thread rules them out.
    return !IsMethod(frames_[stack[inside.size()]].role) &&
           frames_[stack.back()].kind != FrameKind::kThread;
  }

  const std::vector<Frame>& frames_;
  std::vector<FrameEvidence> clues_;
};

}  // namespace

bool AllocatesForCaller(std::string_view function) {
  if (function.starts_with("checked_")) {  // Under -Xcheck:jni.
    function.remove_prefix(function.find('_') + 1);
  }
  return StartsWithAny(function,
                       {"Unsafe_AllocateMemory", "Unsafe_ReallocateMemory",
                        "jni_NewGlobalRef", "jni_NewWeakGlobalRef"}) ||
         (function.starts_with("jni_Get") &&
          ContainsAny(function, {"Chars", "ArrayElements"}));
}

JvmPurposes FindJvmPurposes(const Profile& profile, Jvm jvm) {
  JvmPurposes purposes(profile.traces.size());
  // OpenJ9 has a libjvm.so too, with other things in it.
  if (jvm == Jvm::kNoJvm || jvm == Jvm::kOtherJvm) return purposes;
  const Classifier classifier(profile);
  for (size_t i = 0; i < purposes.size(); ++i) {
    purposes[i] = classifier.Classify(profile.traces[i].frames);
  }
  return purposes;
}

}  // namespace heldmem::reports
