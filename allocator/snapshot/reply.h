// The connection to a heldmem command that is waiting; see schema/request.h.

#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_REPLY_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_REPLY_H_

#include <cstdint>
#include <string_view>

#include "allocator/snapshot/profile_stream.h"
#include "base/file.h"
#include "schema/request.h"

namespace heldmem {

class ReplyChannel final : public ByteSink {
 public:
  explicit ReplyChannel(uint64_t token);

  // 0 once connected, or an errno value.
  int error() const { return error_; }

  void Send(request::Reply kind, std::string_view body);

  // Sends part of a kData reply.
  int Write(std::string_view bytes) override;
  bool sent_data() const { return sent_data_; }

 private:
  int SendAll(std::string_view bytes) const;

  File socket_;
  int error_ = 0;
  bool sent_data_ = false;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_REPLY_H_
