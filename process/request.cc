#include "process/request.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <utility>

#include "schema/format.h"
#include "schema/request.h"
#include "util/clock.h"
#include "util/text.h"

namespace heldmem::process {
namespace {

constexpr int64_t kResendMillis = 1000;
constexpr int kPatientAttempts = 2;
constexpr int kExitCheckMillis = 100;  // How soon an exit is noticed.
constexpr char kUnknownAnswer[] =
    "gave an answer that this heldmem does not know";

uint64_t RandomToken() {
  uint64_t token = 0;
  const Descriptor source(open("/dev/urandom", O_RDONLY | O_CLOEXEC));
  if (read(source.get(), &token, sizeof token) != sizeof token) {
    throw SystemError("cannot read /dev/urandom");
  }
  return request::TokenOf(token);
}

int NewSocket() {
  return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

// The owner of a rootless container has the right to enter its network
// namespace only from inside its user namespace, which takes a whole process.
Descriptor SocketThroughUserNamespace(const Target& target, int network) {
  const Descriptor users(
      open(target.ProcPath("ns/user").c_str(), O_RDONLY | O_CLOEXEC));
  Descriptor slot(NewSocket());
  if (!users || !slot) return Descriptor();
  const auto child =
      static_cast<pid_t>(syscall(SYS_clone, CLONE_FILES, 0, 0, 0, 0));
  if (child == 0) {
    const bool entered = setns(users.get(), CLONE_NEWUSER) == 0 &&
                         setns(network, CLONE_NEWNET) == 0;
    const bool made = entered && dup3(Descriptor(NewSocket()).get(), slot.get(),
                                      O_CLOEXEC) >= 0;
    _exit(made ? 0 : 1);
  }
  int status = -1;
  if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL));
  return status == 0 ? std::move(slot) : Descriptor();
}

// Abstract names belong to a network namespace, and a socket stays in the one
// that it was made in. A thread enters it, so that the rest of us need not.
Descriptor SocketBeside(const Target& target) {
  const std::string theirs = target.ProcPath("ns/net");
  const Descriptor space(open(theirs.c_str(), O_RDONLY | O_CLOEXEC));
  if (!space || IsSameFile(theirs, "/proc/self/ns/net")) {
    return Descriptor(NewSocket());
  }
  struct SocketTask {
    int space;
    int socket = -1;
    int error = 0;
  } task{space.get()};
  const auto run = [](void* argument) -> void* {
    auto& shared = *static_cast<SocketTask*>(argument);
    if (setns(shared.space, CLONE_NEWNET) == 0) shared.socket = NewSocket();
    shared.error = errno;
    return nullptr;
  };
  pthread_t thread{};
  if (const int error = pthread_create(&thread, nullptr, run, &task)) {
    throw SystemError("cannot start a thread", error);
  }
  pthread_join(thread, nullptr);
  // gVisor may have no setns, and then shows each task a namespace of its own.
  if (task.socket < 0 && (task.error == EOPNOTSUPP || task.error == ENOSYS)) {
    return Descriptor(NewSocket());
  }
  Descriptor made = task.socket >= 0
                        ? Descriptor(task.socket)
                        : SocketThroughUserNamespace(target, space.get());
  if (!made) {
    throw target.Failure(
        std::string(
            "is in another network namespace, which we cannot enter (") +
        std::strerror(task.error) +
        "): run heldmem inside its container, or as root");
  }
  return made;
}

Descriptor Listen(const Target& target, uint64_t token) {
  constexpr int kBacklog = 8;
  const std::string name =
      std::string(request::kSocketPrefix) + std::to_string(token);
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  name.copy(address.sun_path + 1, name.size());
  const socklen_t size = offsetof(sockaddr_un, sun_path) + 1 + name.size();
  Descriptor listener = SocketBeside(target);
  if (!listener ||
      bind(listener.get(), reinterpret_cast<sockaddr*>(&address), size) != 0 ||
      listen(listener.get(), kBacklog) != 0) {
    throw SystemError("cannot listen for the answer");
  }
  return listener;
}

// gVisor gives a socket its own credentials for its peer's. The token is then
// all that we have.
bool IsFrom(const Descriptor& connection, pid_t pid) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) ==
             0 &&
         (peer.pid == pid || peer.pid == getpid());
}

// One request and its answer, within one deadline.
class Exchange {
 public:
  Exchange(const Target& target, int64_t timeout_millis,
           ScanWatcher scan = nullptr)
      : target_(target),
        timeout_millis_(timeout_millis),
        scan_(std::move(scan)) {}

  std::string Run(request::Command command, request::Reply expected) {
    target_.AwaitProfiler();
    deadline_ = NowMillis() + timeout_millis_;
    std::string body = ReadAll(Connect(command), scan_ != nullptr);
    if (body.empty()) {
      target_.RunningStatus();
      throw target_.Failure("hung up without answering");
    }
    const auto reply = static_cast<request::Reply>(body[0]);
    body.erase(0, 1);
    if (reply == request::Reply::kError) {
      if (body.ends_with('\n')) body.pop_back();
      throw target_.Failure((command == request::Command::kTrim
                                 ? "could not trim: "
                                 : "took no snapshot: ") +
                            body);
    }
    if (reply != expected) {
      throw target_.Failure(kUnknownAnswer);
    }
    return body;
  }

 private:
  // Waits briefly. Throws if there is no point in waiting longer.
  bool Readable(const Descriptor& socket) const {
    const int64_t left = deadline_ - NowMillis();
    if (left <= 0) {
      throw target_.Failure(
          "did not answer within " + FormatDuration(timeout_millis_) +
          ": it may be frozen, held by a debugger or left out by HELDMEM_ONLY");
    }
    pollfd wanted = {socket.get(), POLLIN, 0};
    const int wait =
        static_cast<int>(std::min<int64_t>(left, kExitCheckMillis));
    if (poll(&wanted, 1, wait) > 0) return true;
    target_.RunningStatus();
    return false;
  }

  Descriptor Connect(request::Command command) {
    const uint64_t token = RandomToken();
    listener_ = Listen(target_, token);
    int attempts = 0;
    for (int64_t resend_at = 0;;) {
      if (NowMillis() >= resend_at) {
        // Before Linux 5.9 the answer needs one of the program's descriptors.
        if (++attempts > kPatientAttempts && target_.IsOutOfDescriptors()) {
          throw target_.Failure("cannot answer: Too many open files");
        }
        target_.SendRequest(request::Pack(command, token), attempts == 1);
        resend_at = NowMillis() + kResendMillis;
      }
      if (!Readable(listener_)) continue;
      if (Descriptor connection = Accept()) {
        // A request that was sent twice is then not answered twice.
        if (!scan_) listener_ = Descriptor();
        return connection;
      }
    }
  }

  Descriptor Accept() const {
    Descriptor connection(
        accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    return connection && IsFrom(connection, target_.pid())
               ? std::move(connection)
               : Descriptor();
  }

  void HearProgress() {
    while (const Descriptor news = Accept()) {
      const std::string text = ReadAll(news, /*hears_progress=*/false);
      if (!text.starts_with(static_cast<char>(request::Reply::kProgress))) {
        continue;
      }
      deadline_ = NowMillis() + timeout_millis_;
      scan_(ParseNumber(text.substr(1)).value_or(0));
    }
  }

  std::string ReadAll(const Descriptor& connection, bool hears_progress) {
    std::string bytes;
    char buffer[1 << 16];
    while (bytes.size() <= kMaxSnapshotBytes) {
      if (hears_progress) HearProgress();
      if (!Readable(connection)) continue;
      const ssize_t count = read(connection.get(), buffer, sizeof buffer);
      if (count == 0) return bytes;
      if (count < 0) throw target_.Failure(SystemError("broke off").what());
      bytes.append(buffer, count);
    }
    throw target_.Failure("sent more than the limit of " +
                          FormatSize(kMaxSnapshotBytes));
  }

  const Target& target_;
  int64_t timeout_millis_;
  ScanWatcher scan_;
  Descriptor listener_;
  int64_t deadline_ = 0;
};

}  // namespace

std::string RequestSnapshotFile(const Target& target, int64_t timeout_millis) {
  return target.PathFromHere(
      Exchange(target, timeout_millis)
          .Run(request::Command::kWriteSnapshot, request::Reply::kPath));
}

std::string RequestSnapshotBytes(const Target& target, int64_t timeout_millis) {
  return Exchange(target, timeout_millis)
      .Run(request::Command::kStreamSnapshot, request::Reply::kData);
}

std::string RequestScanFile(const Target& target, int64_t timeout_millis,
                            const ScanWatcher& watcher) {
  return target.PathFromHere(
      Exchange(target, timeout_millis, watcher)
          .Run(request::Command::kWriteScan, request::Reply::kPath));
}

std::string RequestScanBytes(const Target& target, int64_t timeout_millis,
                             const ScanWatcher& watcher) {
  return Exchange(target, timeout_millis, watcher)
      .Run(request::Command::kStreamScan, request::Reply::kData);
}

TrimOutcome RequestTrim(const Target& target, int64_t timeout_millis) {
  const std::string body =
      Exchange(target, timeout_millis)
          .Run(request::Command::kTrim, request::Reply::kTrimmed);
  const std::vector<std::string_view> words = Split(body, " \n");
  if (words.size() == 2) {
    const std::optional<uint64_t> before = ParseNumber(words[0]);
    const std::optional<uint64_t> after = ParseNumber(words[1]);
    if (before && after) return {*before, *after};
  }
  throw target.Failure(kUnknownAnswer);
}

}  // namespace heldmem::process
