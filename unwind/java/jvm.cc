#include "unwind/java/jvm.h"

#include <dlfcn.h>
#include <jni.h>
#include <sys/prctl.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/clock.h"
#include "base/fork.h"
#include "base/text.h"
#include "platform/cpu.h"
#include "platform/libc.h"
#include "platform/loader/find_object.h"
#include "platform/loader/launch.h"
#include "platform/loader/loaded_object.h"
#include "platform/loader/relink.h"
#include "platform/syscall.h"
#include "unwind/java/class_origins.h"
#include "unwind/java/java_stack.h"
#include "unwind/java/vm_layout.h"
#include "unwind/java/vm_waits.h"
#include "unwind/runtime_frames.h"
#include "unwind/stack_walker.h"

namespace heldmem {
namespace {

constexpr const char* kCreateName = "JNI_CreateJavaVM";

constinit RuntimeOptions runtime_options = {};

// Leaving kNone confers the right to set the next two, which is done before
// the JVM starts.
std::atomic<JvmState> state = JvmState::kNone;
decltype(&JNI_CreateJavaVM) create_jvm = nullptr;
std::atomic<uintptr_t> libjvm_bias = 0;

// Set as the JVM begins to be created. Publishes the next two.
std::atomic<const link_map*> created_libjvm = nullptr;
uint16_t vm_epoch = 0;  // A forked child has none of its threads.
uint64_t created_nanos = 0;

// Set once the JVM's stacks can be read. Publishes the next two.
std::atomic<JavaVM*> running_vm = nullptr;
constinit VmLayout layout = {};
uintptr_t jni_in_thread = 0;  // Where a JavaThread holds its JNIEnv.

// The address of the caller's JavaThread, or 0.
uintptr_t AskForJavaThread(JNIEnv* jni) {
  jclass type = jni->FindClass("java/lang/Thread");
  if (jni->ExceptionCheck()) return 0;
  jfieldID address = jni->GetFieldID(type, "eetop", "J");
  if (jni->ExceptionCheck()) return 0;
  jmethodID current =
      jni->GetStaticMethodID(type, "currentThread", "()Ljava/lang/Thread;");
  if (jni->ExceptionCheck()) return 0;
  jobject thread = jni->CallStaticObjectMethod(type, current);
  return jni->ExceptionCheck() ? 0 : jni->GetLongField(thread, address);
}

bool Attach(JavaVM* vm, JNIEnv* jni) {
  uintptr_t thread = 0;
  if (jni->PushLocalFrame(2) == JNI_OK) {
    thread = AskForJavaThread(jni);
    jni->PopLocalFrame(nullptr);
  }
  jni->ExceptionClear();
  const link_map* libjvm = created_libjvm;
  if (thread == 0 || libjvm == nullptr) return false;
  const std::optional<VmLayout> read = ReadVmLayout(*libjvm, jni->GetVersion());
  if (!read) return false;
  layout = *read;
  jni_in_thread = reinterpret_cast<uintptr_t>(jni) - thread;
  running_vm = vm;
  return true;
}

JavaLaunch LaunchOf(const JavaVMInitArgs& arguments) {
  JavaLaunch launch;
  for (jint i = 0; i < arguments.nOptions; ++i) {
    launch.TakeOption(arguments.options[i].optionString);
  }
  return launch;
}

jint CreateJvm(JavaVM** vm, void** jni, void* arguments) {
  if (running_vm == nullptr) {
    vm_epoch = ForkEpoch();
    created_nanos = MonotonicNanos();
    created_libjvm = FindObject(reinterpret_cast<uintptr_t>(create_jvm));
  }
  const jint result = create_jvm(vm, jni, arguments);
  if (result == JNI_OK && state == JvmState::kHotspotUnreached &&
      Attach(*vm, static_cast<JNIEnv*>(*jni))) {
    CallBeforeVmWaits(*created_libjvm.load(), runtime_options.before_wait,
                      true);
    class_origins.Learn(LaunchOf(*static_cast<JavaVMInitArgs*>(arguments)));
    state = JvmState::kHotspot;
  }
  return result;
}

// OpenJ9 has a libjvm.so too.
bool IsHotspot(const link_map& object) {
  return LoadedObject(object).FindSymbol("gHotSpotVMStructs") != nullptr;
}

// Returns whether `libjvm`'s JNI_CreateJavaVM should be relinked.
bool Adopt(const link_map& libjvm) {
  const JvmState found = !IsHotspot(libjvm) ? JvmState::kOther
                         : runtime_options.java_frames
                             ? JvmState::kHotspotUnreached
                             : JvmState::kHotspotOff;
  JvmState none = JvmState::kNone;
  if (!state.compare_exchange_strong(none, found) ||
      found != JvmState::kHotspotUnreached) {
    return false;
  }
  create_jvm = reinterpret_cast<decltype(create_jvm)>(
      LoadedObject(libjvm).FindAddress(kCreateName));
  libjvm_bias = libjvm.l_addr;
  return true;
}

// Says what a thread of the JVM's is for, even if libjvm.so is stripped.
std::optional<FrameId> LabelOfThisThread() {
  char buffer[17] = {};
  Syscall(SYS_prctl, PR_GET_NAME, buffer);
  const std::string_view name = buffer;
  return runtime_frames.FrameFor(
      {Text<32>("[thread ",
                Prefix(name, name.find_last_not_of("0123456789#- ") + 1), ']')
           .view(),
       "", 0, RuntimeFrameKind::kThread});
}

size_t WalkInHotspot(CodeMap& code, std::span<FrameId> frames) {
  cpu::CallerFrame top = {};
  size_t depth = WalkStack(code, frames, &top);
  const bool broken = depth > 0 && frames[depth - 1] == kBrokenFrame;
  if (top.pc == 0 && !broken) {
    const bool in_jvm = std::ranges::any_of(
        frames.first(depth),
        [&](FrameId frame) { return code.IsInModuleAt(frame, libjvm_bias); });
    if (in_jvm && depth < frames.size()) {
      if (const std::optional<FrameId> label = LabelOfThisThread()) {
        frames[depth++] = *label;
      }
    }
    return depth;
  }

  // The loader may be resizing the thread-local storage that the JVM would use.
  const bool in_loader =
      depth > 0 && code.IsInModuleAt(frames[0], ThisLibc().loader_bias());
  JavaVM* vm = running_vm;
  JNIEnv* jni = nullptr;
  if (vm == nullptr || in_loader || vm_epoch != ForkEpoch() ||
      vm->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_6) != JNI_OK) {
    return broken ? depth : WalkStack(code, frames);
  }
  if (depth == frames.size()) return depth;
  const size_t java =
      WalkJavaStack(layout, reinterpret_cast<uintptr_t>(jni) - jni_in_thread,
                    top, frames.subspan(depth));
  // The marker stays between the native frames and the Java ones, if there are
  // any.
  return broken && frames[depth] == kNoJavaFramesFrame ? depth : depth + java;
}

void WatchForJvm(const RuntimeOptions& options) {
  runtime_options = options;
  const link_map* libjvm = FindDefinition(kCreateName, MainObject()).object;
  const Redirect redirect = {kCreateName, reinterpret_cast<void*>(CreateJvm)};
  if (libjvm != nullptr && Adopt(*libjvm) && !ThisLaunch().is_attached) {
    Interpose(*libjvm, {&redirect, 1});
  }
}

void NoticeJvmLookup(void* handle, const char* name, DlsymFunction* dlsym) {
  if (state != JvmState::kNone || handle == RTLD_NEXT) return;
  // A plugin that links the JVM is asked for its own entry point instead.
  const auto* user = static_cast<const link_map*>(handle);
  const bool plugin =
      handle != RTLD_DEFAULT && LoadedObject(*user).Needs("libjvm.so");
  if (!plugin && strcmp(name, kCreateName) != 0) return;

  const link_map* libjvm =
      FindObject(reinterpret_cast<uintptr_t>(dlsym(handle, kCreateName)));
  if (libjvm == nullptr || !Adopt(*libjvm)) return;
  const Redirect redirect = {kCreateName, reinterpret_cast<void*>(CreateJvm)};
  if (plugin) RebindReferences(*user, *libjvm, {&redirect, 1});
  RedirectExports(*libjvm, {&redirect, 1});
}

// The text is never released.
std::string_view PropertyOf(JNIEnv* jni, const char* name) {
  jclass system = jni->FindClass("java/lang/System");
  if (jni->ExceptionCheck()) return {};
  jmethodID get = jni->GetStaticMethodID(
      system, "getProperty", "(Ljava/lang/String;)Ljava/lang/String;");
  jstring key = jni->ExceptionCheck() ? nullptr : jni->NewStringUTF(name);
  if (key == nullptr) return {};
  auto* value =
      static_cast<jstring>(jni->CallStaticObjectMethod(system, get, key));
  const char* text = jni->ExceptionCheck() || value == nullptr
                         ? nullptr
                         : jni->GetStringUTFChars(value, nullptr);
  return text == nullptr ? std::string_view() : text;
}

void LearnLaunchFromProperties(JNIEnv* jni) {
  if (jni->PushLocalFrame(16) != JNI_OK) return jni->ExceptionClear();
  const auto read = [&](const char* name) {
    const std::string_view value = PropertyOf(jni, name);
    jni->ExceptionClear();
    return value;
  };
  class_origins.Learn({read("sun.java.command"), read("java.class.path"),
                       read("jdk.module.path"),
                       !read("jdk.module.main").empty()});
  jni->PopLocalFrame(nullptr);
}

}  // namespace

void JoinRunningJvm(void* java_vm, uint64_t start_nanos) {
  auto* vm = static_cast<JavaVM*>(java_vm);
  JNIEnv* jni = nullptr;
  if (state != JvmState::kHotspotUnreached ||
      vm->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_6) != JNI_OK) {
    return;
  }
  vm_epoch = ForkEpoch();
  created_nanos = start_nanos;
  created_libjvm = FindObject(reinterpret_cast<uintptr_t>(create_jvm));
  if (!Attach(vm, jni)) return;
  LearnLaunchFromProperties(jni);
  state = JvmState::kHotspot;
}

void FollowJvmWaits(bool follows) {
  if (const std::optional<CreatedJvm> jvm = ThisJvm()) {
    CallBeforeVmWaits(*jvm->libjvm, runtime_options.before_wait, follows);
  }
}

JvmState StateOfJvm() { return state; }

std::optional<CreatedJvm> ThisJvm() {
  const link_map* libjvm = created_libjvm;
  // A host may unload a JVM that has failed or ended.
  if (libjvm == nullptr || vm_epoch != ForkEpoch() ||
      FindObject(reinterpret_cast<uintptr_t>(create_jvm)) != libjvm) {
    return std::nullopt;
  }
  return CreatedJvm{libjvm, created_nanos,
                    running_vm == nullptr ? nullptr : &layout};
}

constinit const Runtime kJavaRuntime = {
    .watch = WatchForJvm,
    .notice_lookup = NoticeJvmLookup,
    .is_present = [] { return libjvm_bias.load() != 0; },
    .notice_file = [](const char* path) { class_origins.NoticeFile(path); },
    .walk = WalkInHotspot,
    // HotSpot suspends threads with SIGUSR2.
    .takes_only_own_signals = IsHotspot};

}  // namespace heldmem
