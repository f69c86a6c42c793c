#include "allocator/snapshot/profile_stream.h"

#include <errno.h>

#include "allocator/threads/own_threads.h"
#include "schema/figures.h"

namespace heldmem {
namespace {

constexpr size_t kOutputBytes = size_t{32} << 10;
constexpr size_t kFlushBytes = size_t{32} << 10;
constexpr size_t kInputBytes = kFlushBytes + (size_t{65} << 10);

constexpr int kGzipWindowBits = 16 + 14;
constexpr int kMemoryLevel = 7;

}  // namespace

ProfileStream::ProfileStream(ByteSink& sink, const SnapshotStamp& stamp)
    : sink_(sink), proto_({}), stamp_(stamp) {
  zlib_.opaque = &zlib_memory_;
  zlib_.zalloc = [](void* arena, uInt count, uInt size) {
    return static_cast<Arena*>(arena)->Allocate(size_t{count} * size);
  };
  zlib_.zfree = [](void* /*arena*/, void* /*piece*/) {};
  if (!buffers_.Reset(kOutputBytes + kInputBytes) ||
      deflateInit2(&zlib_, Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits,
                   kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    error_ = ENOMEM;
    return;
  }
  gzip_header_.extra = reinterpret_cast<Bytef*>(&stamp_);
  gzip_header_.extra_len = sizeof stamp_;
  deflateSetHeader(&zlib_, &gzip_header_);
  proto_ = ProtoWriter(buffers_.span().subspan(kOutputBytes));
}

uint64_t ProfileStream::String(std::string_view text) {
  proto_.Bytes(schema::field::Profile::kStringTable, text);
  FlushIfFull();
  return strings_++;
}

void ProfileStream::FlushIfFull() {
  if (proto_.view().size() >= kFlushBytes) Compress(Z_NO_FLUSH);
}

bool ProfileStream::HasEnded() {
  if (MustGiveWay()) Fail(ECANCELED);
  return failed();
}

void ProfileStream::Compress(int flush) {
  if (proto_.overflowed()) Fail(EOVERFLOW);
  zlib_.next_in =
      reinterpret_cast<Bytef*>(const_cast<char*>(proto_.view().data()));
  zlib_.avail_in = proto_.view().size();
  while (!HasEnded()) {
    zlib_.next_out = reinterpret_cast<Bytef*>(&buffers_[0]);
    zlib_.avail_out = kOutputBytes;
    deflate(&zlib_, flush);
    error_ = sink_.Write({&buffers_[0], kOutputBytes - zlib_.avail_out});
    if (zlib_.avail_out != 0) break;
  }
  proto_.Clear();
}

int ProfileStream::Finish() {
  Compress(Z_FINISH);
  return error_;
}

}  // namespace heldmem
