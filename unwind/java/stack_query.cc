#include "unwind/java/stack_query.h"

#include <algorithm>

#include "base/clock.h"

namespace heldmem {
namespace {

// Dumps take 1% of the time at most, and may get half a second ahead of that.
constexpr uint64_t kNanosPerPausedNano = 100;
constexpr uint64_t kCreditNanos = kNanosPerPausedNano * 500 * kNanosPerMilli;

BytecodeSite SiteOf(const jvmtiFrameInfo& frame) {
  return {frame.method, static_cast<int32_t>(frame.location)};
}

}  // namespace

bool StackQuery::Post(std::span<const BytecodeSite> sites,
                      std::span<FrameId> ids, RuntimeFrames& frames) {
  Stage free = Stage::kFree;
  if (paid_nanos_ > MonotonicNanos() + kCreditNanos ||
      !stage_.compare_exchange_strong(free, Stage::kFilling)) {
    return false;
  }
  size_ = std::min(sites.size(), kMostFrames);
  for (size_t i = 0; i < size_; ++i) {
    if (sites[i].method() == nullptr) ids[i] = frames.ReserveUnknown();
    posted_[i] = {ids[i], sites[i]};
  }
  stage_ = Stage::kPosted;
  return true;
}

// The sampled thread waits, or stops for the dump as it leaves the JVM's code.
// It is known by its stack: the same index in every frame, and the same methods
// where they had ids.
bool StackQuery::Matches(const jvmtiStackInfo& stack) const {
  if (static_cast<size_t>(stack.frame_count) != size_) return false;
  for (size_t i = 0; i < size_; ++i) {
    const BytecodeSite posted = posted_[i].site;
    const BytecodeSite seen = SiteOf(stack.frame_buffer[i]);
    if (posted.index() != seen.index() ||
        (posted.method() != nullptr && posted.method() != seen.method())) {
      return false;
    }
  }
  return true;
}

size_t StackQuery::Find(std::span<const jvmtiStackInfo> stacks) {
  const jvmtiFrameInfo* match = nullptr;
  for (const jvmtiStackInfo& stack : stacks) {
    if (!Matches(stack)) continue;
    if (match != nullptr &&
        !std::ranges::equal(std::span(match, size_),
                            std::span(stack.frame_buffer, size_), {},
                            &jvmtiFrameInfo::method, &jvmtiFrameInfo::method)) {
      return 0;  // It could be either.
    }
    match = stack.frame_buffer;
  }
  size_t count = 0;
  for (size_t i = 0; match != nullptr && i < size_; ++i) {
    if (posted_[i].site.method() == nullptr &&
        posted_[i].id != kUnknownMethodFrame) {
      found_[count++] = {posted_[i].id, SiteOf(match[i])};
    }
  }
  return count;
}

std::span<const StackQuery::Finding> StackQuery::Answer(jvmtiEnv* jvmti,
                                                        JNIEnv* jni) {
  if (stage_ != Stage::kPosted) return {};
  size_t count = 0;
  if (jni->PushLocalFrame(1) == JNI_OK) {
    const uint64_t start = MonotonicNanos();
    jvmtiStackInfo* stacks = nullptr;
    jint threads = 0;
    if (jvmti->GetAllStackTraces(static_cast<jint>(size_), &stacks, &threads) ==
        JVMTI_ERROR_NONE) {
      count = Find({stacks, static_cast<size_t>(threads)});
      jvmti->Deallocate(reinterpret_cast<unsigned char*>(stacks));
    }
    paid_nanos_ = std::max(paid_nanos_.load(), start) +
                  kNanosPerPausedNano * (MonotonicNanos() - start);
    jni->PopLocalFrame(nullptr);
  }
  jni->ExceptionClear();
  stage_ = Stage::kFree;
  return {found_, count};
}

}  // namespace heldmem
