// Asks the JVM for the names of methods.
//
// A thread inside malloc may be anywhere in the JVM, where calling JVMTI
// corrupts it. So a JVMTI agent thread, which Java code cannot see, does the
// asking. The sampled thread waits a moment for the answer: while it does, its
// methods are on its stack, and their classes cannot be unloaded.

#ifndef HELDMEM_UNWIND_JAVA_METHOD_NAMER_H_
#define HELDMEM_UNWIND_JAVA_METHOD_NAMER_H_

#include <jni.h>
#include <jvmti.h>

#include <atomic>
#include <cstdint>
#include <span>

#include "base/lock.h"
#include "unwind/java/stack_query.h"
#include "unwind/runtime_frames.h"

namespace heldmem {

class MethodNamer {
 public:
  constexpr explicit MethodNamer(RuntimeFrames& frames) : frames_(frames) {}

  bool Start(jvmtiEnv* jvmti, JNIEnv* jni);

  // The JVM's exit would wait 300 ms for a thread that stays in native code.
  void Stop();

  // The JVM can report a frame only if its method has an id already.
  void OnClassPrepared(jclass type);

  // Fills `ids` with the frames of `sites`. Safe inside malloc.
  void Identify(std::span<const BytecodeSite> sites, std::span<FrameId> ids);

 private:
  static constexpr size_t kQueueSize = 1024;

  void Run(JNIEnv* jni);
  void DoRound(JNIEnv* jni);
  template <typename Use>
  void Describe(JNIEnv* jni, BytecodeSite site, Use use);
  void MakeMethodIds(jclass type);
  void MakeIdsForLoadedClasses(JNIEnv* jni);
  void AskAndWait(std::span<const BytecodeSite> sites);
  bool AskForMissingIds(std::span<const BytecodeSite> sites,
                        std::span<FrameId> ids);
  uint32_t Wake();

  RuntimeFrames& frames_;
  jvmtiEnv* jvmti_ = nullptr;
  bool ids_are_slow_ = false;  // See StackQuery.
  StackQuery stack_query_;

  Lock queue_lock_{LockRank::kMethodQueue};  // Guards the next two.
  BytecodeSite queue_[kQueueSize];
  size_t queued_ = 0;

  // The agent thread sleeps on `asked_`, and sets `answered_` to the value that
  // it read before each round. Sampled threads sleep on that.
  std::atomic<uint32_t> asked_ = 0;
  std::atomic<uint32_t> answered_ = 0;
  // Set when a wait timed out, so that nobody waits again until a round ends.
  std::atomic<bool> late_ = false;
  std::atomic<bool> stopping_ = false;
  // These only steer how many method ids are made, and order nothing.
  std::atomic<uint32_t> ids_made_ = 0;
  std::atomic<uint32_t> classes_prepared_ = 0;
  std::atomic<bool> saw_method_without_id_ = false;

  // These belong to the agent thread.
  uint32_t named_before_ = 0;
  uint64_t next_sweep_millis_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_JAVA_METHOD_NAMER_H_
