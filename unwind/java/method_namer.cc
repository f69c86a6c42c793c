#include "unwind/java/method_namer.h"

#include <algorithm>

#include "base/clock.h"
#include "base/futex.h"
#include "unwind/java/method_name.h"

namespace heldmem {
namespace {

// The agent thread cannot run during a safepoint, which the waiter may be
// holding up.
constexpr uint64_t kWaitMillis = 5;
constexpr uint64_t kStopMillis = 100;
constexpr uint64_t kIdleMillis = 3'600'000;

// Before JDK 26, the JVM never frees a method id. Past this many classes, ids
// are made only when a sample has missed one, and not often.
constexpr uint32_t kEagerClasses = 100'000;
constexpr uint64_t kSweepMillis = 30'000;

// On JDK 8 this many cost about 0.2 s, and ten times as many a hundred times
// that.
constexpr uint32_t kEagerSlowIds = 16'000;

// Frees what JVMTI returned.
template <typename T>
class Owned {
 public:
  explicit Owned(jvmtiEnv* jvmti) : jvmti_(jvmti) {}
  ~Owned() {
    if (items_ != nullptr) {
      jvmti_->Deallocate(reinterpret_cast<unsigned char*>(items_));
    }
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;

  T** out() { return &items_; }
  T* get() const { return items_; }

 private:
  jvmtiEnv* jvmti_;
  T* items_ = nullptr;
};

uint32_t LineOf(jvmtiEnv* jvmti, jmethodID method, int32_t index) {
  Owned<jvmtiLineNumberEntry> table(jvmti);
  jint count = 0;
  if (jvmti->GetLineNumberTable(method, &count, table.out()) !=
      JVMTI_ERROR_NONE) {
    return 0;
  }
  jvmtiLineNumberEntry best = {.start_location = -1, .line_number = 0};
  for (const jvmtiLineNumberEntry& entry : std::span(table.get(), count)) {
    if (entry.start_location <= index &&
        entry.start_location > best.start_location) {
      best = entry;
    }
  }
  return best.line_number;
}

jthread NewThreadObject(JNIEnv* jni) {
  jclass type = jni->FindClass("java/lang/Thread");
  if (jni->ExceptionCheck()) return nullptr;
  jmethodID constructor =
      jni->GetMethodID(type, "<init>", "(Ljava/lang/String;)V");
  if (jni->ExceptionCheck()) return nullptr;
  jstring name = jni->NewStringUTF("heldmem");
  if (jni->ExceptionCheck()) return nullptr;
  jthread thread = jni->NewObject(type, constructor, name);
  return jni->ExceptionCheck() ? nullptr : thread;
}

// Waits until `counter` has reached `target`, for `millis` at most.
bool AwaitCount(const std::atomic<uint32_t>& counter, uint32_t target,
                uint64_t millis) {
  const uint64_t deadline = MonotonicMillis() + millis;
  for (uint32_t seen; static_cast<int32_t>((seen = counter) - target) < 0;) {
    const uint64_t now = MonotonicMillis();
    if (now >= deadline) return false;
    FutexWait(&counter, seen, deadline - now);
  }
  return true;
}

}  // namespace

bool MethodNamer::Start(jvmtiEnv* jvmti, JNIEnv* jni) {
  jvmti_ = jvmti;
  // JVMTI has had the JDK's number since 9.
  jint version = 0;
  jvmti->GetVersionNumber(&version);
  ids_are_slow_ =
      (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR < 9;
  if (jni->PushLocalFrame(8) != JNI_OK) return false;
  const auto run = [](jvmtiEnv*, JNIEnv* its_jni, void* self) {
    static_cast<MethodNamer*>(self)->Run(its_jni);
  };
  jthread thread = NewThreadObject(jni);
  jni->ExceptionClear();
  const bool started =
      thread != nullptr &&
      jvmti->RunAgentThread(thread, run, this, JVMTI_THREAD_NORM_PRIORITY) ==
          JVMTI_ERROR_NONE;
  jni->PopLocalFrame(nullptr);
  if (!started) return false;
  // The event comes first, so that no class is missed between the two.
  jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE,
                                  nullptr);
  MakeIdsForLoadedClasses(jni);
  return true;
}

void MethodNamer::Stop() {
  stopping_ = true;
  AwaitCount(answered_, Wake(), kStopMillis);
}

void MethodNamer::OnClassPrepared(jclass type) {
  if (classes_prepared_.load(std::memory_order_relaxed) >= kEagerClasses) {
    return;
  }
  classes_prepared_.fetch_add(1, std::memory_order_relaxed);
  MakeMethodIds(type);
}

void MethodNamer::MakeMethodIds(jclass type) {
  if (ids_are_slow_ && ids_made_ >= kEagerSlowIds) return;
  Owned<jmethodID> methods(jvmti_);
  jint count = 0;
  jvmti_->GetClassMethods(type, &count, methods.out());
  ids_made_ += count;
}

void MethodNamer::MakeIdsForLoadedClasses(JNIEnv* jni) {
  if (jni->PushLocalFrame(1) != JNI_OK) return jni->ExceptionClear();
  Owned<jclass> classes(jvmti_);
  jint count = 0;
  if (jvmti_->GetLoadedClasses(&count, classes.out()) == JVMTI_ERROR_NONE) {
    for (jclass type : std::span(classes.get(), count)) MakeMethodIds(type);
  }
  jni->PopLocalFrame(nullptr);
}

void MethodNamer::Identify(std::span<const BytecodeSite> sites,
                           std::span<FrameId> ids) {
  bool asked = false;
  bool reserved = false;
  bool lacks_ids = false;
  for (size_t i = 0; i < sites.size(); ++i) {
    if (sites[i].method() == nullptr) {
      ids[i] = kUnknownMethodFrame;
      lacks_ids = true;
      continue;
    }
    std::optional<FrameId> id = frames_.Find(sites[i]);
    if (!id && !std::exchange(asked, true)) {
      AskAndWait(sites.subspan(i));
      id = frames_.Find(sites[i]);
    }
    reserved |= !id;
    ids[i] = id ? *id : frames_.Reserve(sites[i]);
  }
  if (lacks_ids) reserved |= AskForMissingIds(sites, ids);
  if (reserved) Wake();
}

// Returns whether the agent thread has yet to be woken for it.
bool MethodNamer::AskForMissingIds(std::span<const BytecodeSite> sites,
                                   std::span<FrameId> ids) {
  if (!ids_are_slow_) {
    return !saw_method_without_id_.exchange(true, std::memory_order_relaxed);
  }
  if (!stopping_ && stack_query_.Post(sites, ids, frames_)) {
    AwaitCount(answered_, Wake(), kWaitMillis);
  }
  return false;
}

void MethodNamer::AskAndWait(std::span<const BytecodeSite> sites) {
  if (late_ || stopping_) return;
  {
    const LockGuard guard(queue_lock_);
    if (!guard) return;
    for (const BytecodeSite site : sites) {
      if (queued_ < kQueueSize && site.method() != nullptr &&
          !frames_.Find(site)) {
        queue_[queued_++] = site;
      }
    }
  }
  if (!AwaitCount(answered_, Wake(), kWaitMillis)) late_ = true;
}

uint32_t MethodNamer::Wake() {
  const uint32_t ticket = ++asked_;
  FutexWake(&asked_);
  return ticket;
}

void MethodNamer::Run(JNIEnv* jni) {
  while (true) {
    const uint32_t asked = asked_;
    const bool last = stopping_;
    DoRound(jni);
    late_ = false;
    answered_ = asked;
    FutexWake(&answered_);
    if (last) return;
    FutexWait(&asked_, asked,
              saw_method_without_id_ ? kSweepMillis : kIdleMillis);
  }
}

// Calls `use` with what the JVM says about `site`, if its class is still there.
template <typename Use>
void MethodNamer::Describe(JNIEnv* jni, BytecodeSite site, Use use) {
  auto* method = static_cast<jmethodID>(site.method());
  jclass type = nullptr;
  if (jvmti_->GetMethodDeclaringClass(method, &type) != JVMTI_ERROR_NONE) {
    return;
  }
  Owned<char> signature(jvmti_), name(jvmti_), file(jvmti_);
  if (jvmti_->GetClassSignature(type, signature.out(), nullptr) ==
          JVMTI_ERROR_NONE &&
      jvmti_->GetMethodName(method, name.out(), nullptr, nullptr) ==
          JVMTI_ERROR_NONE) {
    const MethodName full = JavaMethodName(signature.get(), name.get(), false);
    const MethodName family =
        JavaMethodName(signature.get(), name.get(),
                       frames_.frames().size() >= RuntimeFrames::kPlenty);
    SourceSite source = {family.view(), "", 0};
    // The classes of a family have files and lines of their own.
    if (family.view() == full.view()) {
      jvmti_->GetSourceFileName(type, file.out());
      if (file.get() != nullptr) source.file = Prefix(file.get(), 1024);
      source.line = LineOf(jvmti_, method, site.index());
    }
    use(source);
  }
  jni->DeleteLocalRef(type);
}

void MethodNamer::DoRound(JNIEnv* jni) {
  for (const StackQuery::Finding& found : stack_query_.Answer(jvmti_, jni)) {
    Describe(jni, found.site, [&](const SourceSite& source) {
      frames_.NameLater(found.id - kFirstRuntimeFrame, source);
    });
  }
  BytecodeSite batch[kQueueSize];
  size_t count = 0;
  if (const LockGuard guard(queue_lock_); guard) {
    count = std::exchange(queued_, 0);
    std::copy_n(queue_, count, batch);
  }
  for (const BytecodeSite site : std::span(batch, count)) {
    if (frames_.Find(site)) continue;
    Describe(jni, site,
             [&](const SourceSite& source) { frames_.Define(site, source); });
  }
  for (; named_before_ < frames_.frames().size(); ++named_before_) {
    const RuntimeFrame& frame = frames_.frames()[named_before_];
    if (frame.name != nullptr || frame.site.method() == nullptr) continue;
    Describe(jni, frame.site, [&](const SourceSite& source) {
      frames_.NameLater(named_before_, source);
    });
  }
  if (CoarseMillis() >= next_sweep_millis_ &&
      saw_method_without_id_.exchange(false)) {
    MakeIdsForLoadedClasses(jni);
    next_sweep_millis_ = CoarseMillis() + kSweepMillis;
  }
}

}  // namespace heldmem
