#include "process/attach/hotspot.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>

#include "process/attach/inside.h"
#include "util/clock.h"
#include "util/text.h"

namespace heldmem::process {
namespace {

Descriptor ConnectToJvm(const Target& target, pid_t own_pid) {
  const Descriptor folder = OpenFolderInside(target, "/tmp");
  const Descriptor place(openat(folder.get(),
                                (".java_pid" + std::to_string(own_pid)).c_str(),
                                O_PATH | O_NOFOLLOW | O_CLOEXEC));
  sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = {}};
  ("/proc/self/fd/" + std::to_string(place.get()))
      .copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  ucred peer = {};
  socklen_t size = sizeof peer;
  const bool is_its_own =
      place &&
      connect(connection.get(), reinterpret_cast<sockaddr*>(&address),
              sizeof address) == 0 &&
      getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) ==
          0 &&
      peer.pid == target.pid();
  return is_its_own ? std::move(connection) : Descriptor();
}

// On SIGQUIT it starts to listen if it finds a certain file. Otherwise it
// prints its threads, or dies if it has no handler.
Descriptor WakeListener(const Target& target, const ProcessStatus& status,
                        int64_t timeout_millis) {
  constexpr int64_t kLongestMillis = 5000;
  const std::string flags =
      ReadProc(target.pid(), "cmdline") + ReadProc(target.pid(), "environ");
  if (!status.Catches(SIGQUIT) ||
      ContainsAny(flags, {"-XX:+DisableAttachMechanism"})) {
    return Descriptor();
  }
  const std::string name = ".attach_pid" + std::to_string(status.own_pid);
  const TemporaryFile trigger(OpenFolderInside(target, "/tmp"), name);
  if (!trigger.file() ||
      fchown(trigger.file().get(), status.EffectiveUser(), -1) != 0 ||
      kill(target.pid(), SIGQUIT) != 0) {
    return Descriptor();
  }
  for (const int64_t deadline =
           NowMillis() + std::min(timeout_millis, kLongestMillis);
       NowMillis() < deadline; usleep(5000)) {
    if (Descriptor connection = ConnectToJvm(target, status.own_pid)) {
      return connection;
    }
  }
  return Descriptor();
}

}  // namespace

std::optional<int64_t> GiveThroughJvm(const Target& target,
                                      const std::string& order,
                                      const std::string& path,
                                      int64_t timeout_millis,
                                      std::string& problem) {
  const ProcessStatus status = target.RunningStatus();
  Descriptor connection = ConnectToJvm(target, status.own_pid);
  if (!connection) connection = WakeListener(target, status, timeout_millis);
  problem = "its attach mechanism is off, or out of reach";
  if (!connection) return std::nullopt;

  std::string request;
  for (const std::string& word : {std::string("1"), std::string("load"), path,
                                  std::string("true"), order}) {
    request += word + '\0';
  }
  const timeval patience = {timeout_millis / 1000,
                            timeout_millis % 1000 * 1000};
  setsockopt(connection.get(), SOL_SOCKET, SO_RCVTIMEO, &patience,
             sizeof patience);
  if (send(connection.get(), request.data(), request.size(), MSG_NOSIGNAL) <
      0) {
    return std::nullopt;
  }
  const std::optional<std::string> reply = ReadUpTo(connection, 1 << 16);
  if (!reply && errno == EAGAIN) {
    throw target.Failure("did not answer within " +
                         FormatDuration(timeout_millis));
  }
  // "0", and then "return code: N"; or before JDK 9 only N.
  const std::string text = reply.value_or("");
  const std::vector<std::string_view> lines = Split(text, "\n");
  if (lines.size() < 2) return std::nullopt;
  problem = lines[1];
  const std::optional<uint64_t> answer = ParseNumber(lines[1].substr(
      lines[1].starts_with("return code: ") ? lines[1].rfind(' ') + 1 : 0));
  return lines[0] == "0" && answer
             ? std::optional(static_cast<int64_t>(*answer))
             : std::nullopt;
}

}  // namespace heldmem::process
