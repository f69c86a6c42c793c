#include "unwind/runtime_frames.h"

#include <xxhash.h>

namespace heldmem {
namespace {

uint64_t HashOf(const SourceSite& source) {
  return XXH64(source.name.data(), source.name.size(),
               XXH64(source.file.data(), source.file.size(), source.line));
}

}  // namespace

constinit RuntimeFrames runtime_frames;

std::optional<FrameId> RuntimeFrames::FrameFor(const SourceSite& source) {
  const LockGuard guard(lock_);
  if (!guard) return std::nullopt;
  const std::optional<FrameId> known = FindLocked(source);
  const uint32_t index = frames_.size();
  if (known || index >= kMostFrames) return known;
  const RuntimeFrame frame = {InternString(source.name),
                              InternString(source.file), source.line,
                              source.kind};
  if (frame.name == nullptr || frame.file == nullptr ||
      !frames_.Append(frame) || !frame_index_.Add(HashOf(source), index)) {
    return std::nullopt;
  }
  return kFirstRuntimeFrame + index;
}

std::optional<FrameId> RuntimeFrames::Find(const SourceSite& source) {
  const LockGuard guard(lock_);
  return guard ? FindLocked(source) : std::nullopt;
}

std::optional<FrameId> RuntimeFrames::FindLocked(
    const SourceSite& source) const {
  const std::optional<uint32_t> index =
      frame_index_.Find(HashOf(source), [&](uint32_t i) {
        return frames_[i].line == source.line &&
               frames_[i].name == source.name && frames_[i].file == source.file;
      });
  if (!index) return std::nullopt;
  return kFirstRuntimeFrame + *index;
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
