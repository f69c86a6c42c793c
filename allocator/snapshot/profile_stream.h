// Writes a gzipped Profile message field by field, in constant memory. After
// the first error it does nothing, so callers need only check Finish.

#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_PROFILE_STREAM_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_PROFILE_STREAM_H_

#include <zlib.h>

#include <cstdint>
#include <string_view>

#include "allocator/snapshot/disk_budget.h"
#include "allocator/snapshot/proto.h"
#include "base/pages.h"

namespace heldmem {

class ByteSink {
 public:
  // Returns 0 or an errno value.
  virtual int Write(std::string_view bytes) = 0;

 protected:
  ~ByteSink() = default;
};

class ProfileStream {
 public:
  ProfileStream(ByteSink& sink, const SnapshotStamp& stamp);
  ~ProfileStream() { zlib_memory_.Clear(); }
  ProfileStream(const ProfileStream&) = delete;
  ProfileStream& operator=(const ProfileStream&) = delete;

  // Appends a field that is a message of at most 64 KiB.
  template <typename Write>
  void Message(uint32_t field, Write write) {
    proto_.Nested(field, [&] { write(proto_); });
    FlushIfFull();
  }

  template <typename T>
  void Figure(uint32_t field, const T& value) {
    proto_.Figure(field, value);
    FlushIfFull();
  }
  void Number(uint32_t field, uint64_t value) { proto_.Number(field, value); }

  // Appends up to 64 KiB of whole fields, and writes nothing until FlushIfFull.
  void Encoded(std::string_view fields) {
    proto_.Raw(fields.data(), fields.size());
  }
  void FlushIfFull();

  // Appends to the string table, and returns the index.
  uint64_t String(std::string_view text);

  void Fail(int error) {
    if (error_ == 0) error_ = error;
  }
  bool failed() const { return error_ != 0; }
  // Likewise, but first fails if the writer must give way.
  bool HasEnded();

  // Returns 0 or an errno value.
  int Finish();

 private:
  void Compress(int flush);

  ByteSink& sink_;
  MappedArray<char> buffers_;
  ProtoWriter proto_;
  Arena zlib_memory_;
  z_stream zlib_ = {};
  SnapshotStamp stamp_;
  gz_header gzip_header_ = {};
  uint64_t strings_ = 0;
  int error_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_PROFILE_STREAM_H_
