#include "unwind/java/jar.h"

#include <zlib.h>

#include <algorithm>

#include "base/pages.h"
#include "base/text.h"

namespace heldmem {
namespace {

// The signature of each kind of record, and the size of its fixed part.
constexpr std::string_view kEnd = "PK\5\6", kEnd64 = "PK\6\6",
                           kEntry = "PK\1\2", kLocal = "PK\3\4";
constexpr size_t kEndBytes = 22, kEnd64Bytes = 56 + 20, kEntryBytes = 46,
                 kLocalBytes = 30;

// Little-endian, and 0 beyond the end.
uint64_t NumberAt(std::string_view record, size_t offset, size_t size) {
  if (offset + size > record.size()) return 0;
  uint64_t number = 0;
  while (size-- > 0) {
    number = number << 8 | static_cast<uint8_t>(record[offset + size]);
  }
  return number;
}

std::string_view From(std::string_view text, size_t offset) {
  text.remove_prefix(std::min(offset, text.size()));
  return text;
}

size_t Inflate(std::string_view packed, std::span<char> room) {
  Arena memory;
  z_stream zlib = {};
  zlib.opaque = &memory;
  zlib.zalloc = [](void* arena, uInt count, uInt size) {
    return static_cast<Arena*>(arena)->Allocate(size_t{count} * size);
  };
  zlib.zfree = [](void* /*arena*/, void* /*piece*/) {};
  zlib.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
  zlib.avail_in = packed.size();
  zlib.next_out = reinterpret_cast<Bytef*>(room.data());
  zlib.avail_out = room.size();
  if (inflateInit2(&zlib, -MAX_WBITS) == Z_OK) inflate(&zlib, Z_FINISH);
  memory.Clear();
  return zlib.total_out;
}

// A line that begins with a space continues the one before.
std::string_view JoinLines(std::span<char> text) {
  size_t size = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' && i + 1 < text.size() && text[i + 1] == ' ') {
      ++i;
    } else if (text[i] != '\r') {
      text[size++] = text[i];
    }
  }
  return {text.data(), size};
}

}  // namespace

Jar::Jar(const File& file, std::span<char, kBufferBytes> buffer)
    : file_(file), buffer_(buffer) {
  struct stat info;
  if (!file.Stat(&info) || !S_ISREG(info.st_mode)) return;
  const uint64_t file_size = info.st_size;
  // Few jars have a comment.
  for (const size_t most : {kEnd64Bytes + kEndBytes, kBufferBytes}) {
    const uint64_t start = file_size - std::min<uint64_t>(file_size, most);
    const std::string_view tail = file.ReadAt(start, buffer_.first(most));
    size_t end = tail.rfind(kEnd);
    if (end == std::string_view::npos ||
        (end < kEnd64Bytes && start > 0 && most < kBufferBytes)) {
      continue;
    }
    uint64_t size = NumberAt(tail, end + 12, 4);
    uint64_t offset = NumberAt(tail, end + 16, 4);
    if (end >= kEnd64Bytes &&
        From(tail, end - kEnd64Bytes).starts_with(kEnd64)) {
      end -= kEnd64Bytes;
      size = NumberAt(tail, end + 40, 8);
      offset = NumberAt(tail, end + 48, 8);
    }
    if (size > start + end) return;
    directory_end_ = start + end;
    position_ = directory_ = directory_end_ - size;
    base_ = directory_ - std::min(offset, directory_);
    return;
  }
}

void Jar::Rewind() {
  position_ = directory_;
  unread_ = {};
}

std::optional<std::string_view> Jar::NextName() {
  if (position_ >= directory_end_) return std::nullopt;
  const auto name_size = [&] { return NumberAt(unread_, 28, 2); };
  const auto is_whole = [&] {
    return unread_.size() >= kEntryBytes + name_size();
  };
  if (!is_whole()) unread_ = file_.ReadAt(position_, buffer_);
  if (!is_whole() || !unread_.starts_with(kEntry)) return std::nullopt;
  const std::string_view name = Prefix(From(unread_, kEntryBytes), name_size());
  if (name == "META-INF/MANIFEST.MF") {
    manifest_ = base_ + NumberAt(unread_, 42, 4);
  }
  const size_t size = kEntryBytes + name.size() + NumberAt(unread_, 30, 2) +
                      NumberAt(unread_, 32, 2);
  position_ += size;
  unread_ = From(unread_, size);
  return name;
}

std::string_view Jar::ReadManifest(std::span<char> room) {
  if (!manifest_) return "";
  unread_ = {};
  const std::string_view entry = file_.ReadAt(*manifest_, buffer_);
  if (!entry.starts_with(kLocal)) return "";
  const std::string_view data = From(
      entry, kLocalBytes + NumberAt(entry, 26, 2) + NumberAt(entry, 28, 2));
  if (NumberAt(entry, 8, 2) == Z_DEFLATED) {
    return JoinLines(room.first(Inflate(data, room)));
  }
  const std::string_view stored =
      Prefix(data, std::min<size_t>(NumberAt(entry, 22, 4), room.size()));
  std::ranges::copy(stored, room.begin());
  return JoinLines(room.first(stored.size()));
}

std::string_view AttributeOf(std::string_view manifest, std::string_view name) {
  // An empty line ends the main attributes.
  for (std::string_view line; !(line = TakeField(manifest, "\n")).empty();) {
    if (TakeField(line, ":") == name) return SkipSpaces(line);
  }
  return "";
}

}  // namespace heldmem
