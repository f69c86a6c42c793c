#include "unwind/runtime_frames.h"

#include <xxhash.h>

#include <algorithm>

namespace heldmem {

constinit RuntimeFrames runtime_frames;

void RuntimeFrames::Define(BytecodeSite site, const SourceSite& source) {
  const LockGuard guard(lock_);
  if (!guard || Find(site)) return;
  if (const std::optional<uint32_t> index = Intern(source)) {
    cache_.Add(site.key(), Step(*index, {}));
  }
}

FrameId RuntimeFrames::Reserve(BytecodeSite site) {
  const LockGuard guard(lock_);
  if (const std::optional<FrameId> known = Find(site)) return *known;
  const uint32_t index = frames_.size();
  if (!guard || index >= kMostFrames ||
      !frames_.Append({nullptr, nullptr, 0, {}, site})) {
    return kUnknownMethodFrame;
  }
  cache_.Add(site.key(), Step(index, {}));
  return kFirstRuntimeFrame + index;
}

FrameId RuntimeFrames::ReserveUnknown() {
  const LockGuard guard(lock_);
  const uint32_t index = frames_.size();
  return guard && index < kMostFrames && frames_.Append({})
             ? kFirstRuntimeFrame + index
             : kUnknownMethodFrame;
}

void RuntimeFrames::NameLater(uint32_t index, const SourceSite& source) {
  const LockGuard guard(lock_);
  if (!guard) return;
  RuntimeFrame& frame = frames_[index];
  frame.file = InternString(source.file);
  frame.line = source.line;
  frame.kind = source.kind;
  if (frame.file == nullptr) return;
  std::atomic_ref(frame.name)
      .store(InternString(source.name), std::memory_order_release);
}

std::optional<FrameId> RuntimeFrames::FrameFor(const SourceSite& source) {
  const LockGuard guard(lock_);
  if (!guard) return std::nullopt;
  const std::optional<uint32_t> index = Intern(source);
  if (!index) return std::nullopt;
  return kFirstRuntimeFrame + *index;
}

std::optional<uint32_t> RuntimeFrames::Intern(const SourceSite& source) {
  const uint64_t hash =
      XXH64(source.name.data(), source.name.size(), source.line);
  const std::optional<uint32_t> known =
      frame_index_.Find(hash, [&](uint32_t i) {
        return frames_[i].line == source.line &&
               frames_[i].name == source.name && frames_[i].file == source.file;
      });
  const uint32_t index = frames_.size();
  if (known || index >= kMostFrames) return known;
  const RuntimeFrame frame = {InternString(source.name),
                              InternString(source.file),
                              source.line,
                              source.kind,
                              {}};
  if (frame.name == nullptr || frame.file == nullptr ||
      !frames_.Append(frame) || !frame_index_.Add(hash, index)) {
    return std::nullopt;
  }
  return index;
}

const char* RuntimeFrames::InternString(std::string_view text) {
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
