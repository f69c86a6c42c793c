// Reads a jar's list of entries and its manifest, in constant memory. A damaged
// jar reads as a shorter one.

#ifndef HELDMEM_UNWIND_JAVA_JAR_H_
#define HELDMEM_UNWIND_JAVA_JAR_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/file.h"

namespace heldmem {

class Jar {
 public:
  // Room for the last record of a zip file, with the longest comment.
  static constexpr size_t kBufferBytes = size_t{68} << 10;

  // `file` and `buffer` must outlive this.
  Jar(const File& file, std::span<char, kBufferBytes> buffer);

  // Each lasts until the next call of any method. Nothing after the last.
  std::optional<std::string_view> NextName();
  void Rewind();

  // As much as fits in `room`, with continued lines joined. Empty unless
  // NextName has passed it.
  std::string_view ReadManifest(std::span<char> room);

 private:
  const File& file_;
  const std::span<char> buffer_;
  // Where the zip file starts, since a script may stand before it.
  uint64_t base_ = 0;
  uint64_t directory_ = 0, directory_end_ = 0;
  uint64_t position_ = 0;
  std::string_view unread_;  // What the buffer has from `position_` on.
  std::optional<uint64_t> manifest_;
};

// The value of a main attribute, such as "Main-Class"; empty if there is none.
std::string_view AttributeOf(std::string_view manifest, std::string_view name);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_JAVA_JAR_H_
