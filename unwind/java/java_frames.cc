#include "unwind/java/java_frames.h"

#include <xxhash.h>

#include <algorithm>

namespace heldmem {

void JavaFrames::Define(BytecodeSite site, const SourceSite& source) {
  const LockGuard guard(lock_);
  if (!guard || Find(site)) return;
  if (const std::optional<uint32_t> index =
          Intern(source, /*is_thread=*/false)) {
    cache_.Add(site.key(), Step(*index, {}));
  }
}

FrameId JavaFrames::Reserve(BytecodeSite site) {
  const LockGuard guard(lock_);
  if (const std::optional<FrameId> known = Find(site)) return *known;
  const uint32_t index = frames_.size();
  if (!guard || index >= kMostFrames ||
      !frames_.Append({nullptr, nullptr, 0, false, site})) {
    return kUnknownMethodFrame;
  }
  cache_.Add(site.key(), Step(index, {}));
  return kFirstJavaFrame + index;
}

FrameId JavaFrames::ReserveUnknown() {
  const LockGuard guard(lock_);
  const uint32_t index = frames_.size();
  return guard && index < kMostFrames && frames_.Append({})
             ? kFirstJavaFrame + index
             : kUnknownMethodFrame;
}

void JavaFrames::NameLater(uint32_t index, const SourceSite& source) {
  const LockGuard guard(lock_);
  if (!guard) return;
  JavaFrame& frame = frames_[index];
  frame.file = InternString(source.file);
  frame.line = source.line;
  if (frame.file == nullptr) return;
  std::atomic_ref(frame.name)
      .store(InternString(source.name), std::memory_order_release);
}

std::optional<FrameId> JavaFrames::ThreadFrame(std::string_view label) {
  const LockGuard guard(lock_);
  if (!guard) return std::nullopt;
  const std::optional<uint32_t> index =
      Intern({label, "", 0}, /*is_thread=*/true);
  if (!index) return std::nullopt;
  return kFirstJavaFrame + *index;
}

std::optional<uint32_t> JavaFrames::Intern(const SourceSite& source,
                                           bool is_thread) {
  const uint64_t hash =
      XXH64(source.name.data(), source.name.size(), source.line);
  const std::optional<uint32_t> known =
      frame_index_.Find(hash, [&](uint32_t i) {
        return frames_[i].line == source.line &&
               frames_[i].name == source.name && frames_[i].file == source.file;
      });
  const uint32_t index = frames_.size();
  if (known || index >= kMostFrames) return known;
  const JavaFrame frame = {InternString(source.name),
                           InternString(source.file),
                           source.line,
                           is_thread,
                           {}};
  if (frame.name == nullptr || frame.file == nullptr ||
      !frames_.Append(frame) || !frame_index_.Add(hash, index)) {
    return std::nullopt;
  }
  return index;
}

const char* JavaFrames::InternString(std::string_view text) {
  const uint64_t hash = XXH64(text.data(), text.size(), 0);
  if (const std::optional<uint32_t> known = string_index_.Find(
          hash, [&](uint32_t i) { return strings_[i] == text; })) {
    return strings_[*known];
  }
  const char* copy = string_storage_.Copy(text);
  const bool kept = copy != nullptr && strings_.Append(copy) &&
                    string_index_.Add(hash, strings_.size() - 1);
  return kept ? copy : nullptr;
}

}  // namespace heldmem
