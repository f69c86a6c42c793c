#include "reports/snapshot/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <memory>
#include <new>

#include "util/error.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

constexpr int kGzipWindowBits = 16 + MAX_WBITS;
constexpr size_t kChunkBytes = 1 << 16;

using StreamCloser = std::unique_ptr<z_stream, int (*)(z_stream*)>;

z_stream StreamOver(std::string_view bytes) {
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  return stream;
}

}  // namespace

bool IsGzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

std::string Gunzip(std::string_view bytes, size_t limit) {
  z_stream stream = StreamOver(bytes);
  if (inflateInit2(&stream, kGzipWindowBits) != Z_OK) throw std::bad_alloc();
  const StreamCloser closer(&stream, inflateEnd);
  std::string result;
  char chunk[kChunkBytes];
  while (true) {
    stream.next_out = reinterpret_cast<Bytef*>(chunk);
    stream.avail_out = sizeof chunk;
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_BUF_ERROR) throw CutShort();
    if (status != Z_OK && status != Z_STREAM_END) {
      throw Error(std::string("corrupt gzip data: ") +
                  (stream.msg != nullptr ? stream.msg : zError(status)));
    }
    const size_t count = sizeof chunk - stream.avail_out;
    if (count > limit - result.size()) {
      throw Error("inflates past the limit of " + FormatSize(limit));
    }
    result.append(chunk, count);
    if (status == Z_STREAM_END) {
      if (stream.avail_in == 0) return result;
      inflateReset(&stream);  // A gzip file may have several members.
    }
  }
}

std::string Gzip(std::string_view bytes) {
  constexpr int kMemoryLevel = 8;
  z_stream stream = StreamOver(bytes);
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits,
                   kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const StreamCloser closer(&stream, deflateEnd);
  std::string result(deflateBound(&stream, bytes.size()), '\0');
  stream.next_out = reinterpret_cast<Bytef*>(result.data());
  stream.avail_out = result.size();
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) {
    throw Error("cannot compress the profile");
  }
  result.resize(stream.total_out);
  return result;
}

}  // namespace heldmem::reports
