#include "allocator/snapshot/reply.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

#include <algorithm>
#include <utility>

#include "allocator/threads/own_threads.h"
#include "allocator/threads/wait_limit.h"
#include "base/clock.h"
#include "base/text.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

// A command that stops reading must not hold up later snapshots for long, nor
// the program at all. The kernel rounds a step up to its tick.
constexpr uint64_t kPatienceMillis = 2000;
constexpr int kStepMicros = 1000;

// Repeats a call that ran out of time. Returns its result, or -errno.
template <typename Call>
int64_t Persist(Call call) {
  const uint64_t deadline = MonotonicMillis() + kPatienceMillis;
  for (;;) {
    const uint64_t start = MonotonicNanos();
    const int64_t result = call();
    if ((result != -EAGAIN && result != -EINTR) ||
        MonotonicMillis() >= deadline) {
      return result;
    }
    AddToWait(MonotonicNanos() - start);
    if (MustGiveWay()) return -ECANCELED;
  }
}

}  // namespace

ReplyChannel::ReplyChannel(uint64_t token)
    : socket_(Syscall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)),
      error_(socket_.error()) {
  if (error_ != 0) return;
  const timeval timeout = {.tv_sec = 0, .tv_usec = kStepMicros};
  Syscall(SYS_setsockopt, socket_.fd(), SOL_SOCKET, SO_SNDTIMEO, &timeout,
          sizeof timeout);
  const Text<64> name('\0', request::kSocketPrefix, Decimal{token});
  sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = {}};
  std::ranges::copy(name.view(), address.sun_path);
  error_ = static_cast<int>(-Persist([&] {
    return Syscall(SYS_connect, socket_.fd(), &address,
                   offsetof(sockaddr_un, sun_path) + name.view().size());
  }));
}

void ReplyChannel::Send(request::Reply kind, std::string_view body) {
  // In one piece, since the process may end at any moment.
  SendAll(Text<sizeof(Path) + 1>(static_cast<char>(kind), body).view());
}

int ReplyChannel::Write(std::string_view bytes) {
  if (!std::exchange(sent_data_, true)) Send(request::Reply::kData, {});
  return SendAll(bytes);
}

int ReplyChannel::SendAll(std::string_view bytes) const {
  while (!bytes.empty()) {
    const int64_t sent = Persist([&] {
      return Syscall(SYS_sendto, socket_.fd(), bytes.data(), bytes.size(),
                     MSG_NOSIGNAL, nullptr, 0);
    });
    if (sent < 0) return static_cast<int>(-sent);
    bytes.remove_prefix(sent);
  }
  return 0;
}

}  // namespace heldmem
