#include "process/target.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "schema/request.h"
#include "util/clock.h"
#include "util/text.h"

namespace heldmem::process {
namespace {

constexpr int64_t kStartUpMillis = 2000;
constexpr int kPollMillis = 20;
constexpr size_t kMaxProcFileBytes = 1 << 30;
constexpr int kPidfdSendSignal = 424;  // Newer than our kernel headers.

}  // namespace

Target::Target(pid_t pid)
    : pid_(pid),
      folder_(open(("/proc/" + std::to_string(pid)).c_str(),
                   O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  const std::optional<std::string> text = Read("status");
  if (!text) {
    const std::string number = std::to_string(pid);
    if (kill(pid, 0) != 0 && errno == ESRCH) {
      throw Error("no such process: pid " + number);
    }
    throw Error("cannot read /proc/" + number +
                ": no permission, or /proc is not mounted");
  }
  const ProcessStatus status = ParseStatus(*text);
  name_ = status.name;
  if (status.thread_group != pid) {
    throw Failure("is a thread: use the id of its process, " +
                  std::to_string(status.thread_group));
  }
}

bool Target::IsOutOfDescriptors() const {
  rlimit limit{};
  if (prlimit(pid_, RLIMIT_NOFILE, nullptr, &limit) != 0) return false;
  std::error_code error;
  const std::filesystem::directory_iterator open(ProcPath("fd"), error);
  return !error &&
         std::cmp_greater_equal(std::distance(open, {}), limit.rlim_cur);
}

Error Target::Failure(const std::string& problem) const {
  // The name changes when a process that we found starting calls exec.
  const std::optional<std::string> status = Read("status");
  return Error("pid " + std::to_string(pid_) + " (" +
               (status ? ParseStatus(*status).name : name_) + ") " + problem);
}

std::optional<std::string> Target::Read(const std::string& entry) const {
  return ReadUpTo(
      Descriptor(openat(folder_.get(), entry.c_str(), O_RDONLY | O_CLOEXEC)),
      kMaxProcFileBytes);
}

// A main thread that has exited before the others is a zombie without maps,
// root or namespaces.
std::string Target::LiveThreadFolder() const {
  if (ParseStatus(Read("status").value_or("")).state != 'Z') return "";
  const std::string main_thread = std::to_string(pid_);
  for (const std::string& id : ListFolder("/proc/" + main_thread + "/task")) {
    if (id != main_thread) return "task/" + id + "/";
  }
  return "";
}

std::string Target::ProcPath(std::string_view entry) const {
  return ("/proc/" + std::to_string(pid_) + "/" + LiveThreadFolder())
      .append(entry);
}

std::string Target::PathFromHere(const std::string& path) const {
  const std::string through_root = ProcPath("root") + path;
  const bool differs = access(through_root.c_str(), F_OK) == 0 &&
                       !IsSameFile(path, through_root);
  return differs ? through_root : path;
}

ProcessStatus Target::RunningStatus() const {
  const std::optional<std::string> text = Read(LiveThreadFolder() + "status");
  if (!text) throw Failure("has exited");
  ProcessStatus status = ParseStatus(*text);
  if (status.state == 'Z' || status.state == 'X') {
    throw Failure("has exited, and is a zombie");
  }
  if (status.state == 'T') {
    throw Failure("is stopped: continue it with `kill -CONT " +
                  std::to_string(pid_) + "`");
  }
  return status;
}

bool Target::HasExited() const {
  // Twice, since the thread that was found may end before it is read.
  for (int attempt = 0; attempt < 2; ++attempt) {
    const std::optional<std::string> text = Read(LiveThreadFolder() + "status");
    const char state = text ? ParseStatus(*text).state : 'X';
    if (state != 'Z' && state != 'X') return false;
  }
  return true;
}

std::optional<bool> Target::HasPreload() const {
  const std::optional<std::string> maps = Read(LiveThreadFolder() + "maps");
  if (!maps) return std::nullopt;
  return MapsHavePreload(*maps);
}

bool Target::CatchesRequests() const {
  const ProcessStatus status = RunningStatus();
  if (status.caught_signals) return status.Catches(request::kRequestSignal);
  return MapsHaveRequestMark(Read(LiveThreadFolder() + "maps").value_or(""));
}

// qemu-user, which gives the program's request signal another number.
bool Target::IsEmulated() const {
  const std::string file = RealPath(ProcPath("exe")).value_or("");
  return BaseName(file).starts_with("qemu-x86_64") ||
         BaseName(file).starts_with("qemu-aarch64");
}

int64_t Target::AgeMillis() const {
  const ProcessStat stat = ParseStat(Read("stat").value_or(""));
  return stat.is_alive ? static_cast<int64_t>(process::AgeMillis(stat)) : 0;
}

// It is easy to pass the pid of `heldmem run`, or of a launcher.
std::string Target::ProfiledChildHint() const {
  const std::string children =
      Read("task/" + std::to_string(pid_) + "/children").value_or("");
  for (const std::string_view id : Split(children, " \n")) {
    const std::string child(id);
    if (MapsHavePreload(ReadProc(child + "/maps"))) {
      return "its child " + child + " is";
    }
  }
  return "";
}

void Target::AwaitProfiler() const {
  if (kill(pid_, 0) != 0 && errno == EPERM) {
    throw Failure("belongs to another user: no permission to signal it");
  }
  if (IsEmulated()) {
    throw Failure(
        "runs under qemu-user, where heldmem cannot ask it: if it has the "
        "preload, use `kill -USR2` or HELDMEM_EVERY, and report on the file");
  }
  const int64_t deadline = NowMillis() + kStartUpMillis;
  while (true) {
    const bool catches = CatchesRequests();
    const std::optional<bool> preloaded = HasPreload();
    // If the maps are hidden, the handler is ours or glibc's, which ignores us.
    if (catches && preloaded != false) return;
    const bool may_be_starting =
        preloaded == true || AgeMillis() < kStartUpMillis;
    if (may_be_starting && NowMillis() < deadline) {
      poll(nullptr, 0, kPollMillis);
      continue;
    }
    if (preloaded == true) {
      throw Failure(
          "has heldmem loaded but is not being profiled, probably because "
          "HELDMEM_ONLY leaves it out, it runs under a sanitizer, or the "
          "library was not preloaded");
    }
    const std::string hint = ProfiledChildHint();
    throw Failure("is not running under the heldmem preload; " +
                  (hint.empty()
                       ? "`heldmem attach " + std::to_string(pid_) +
                             "` loads it now, or start it with `heldmem run`"
                       : hint));
  }
}

// If the main thread blocks the signal for a moment, the kernel wakes another.
// That one's epoll_wait returns EINTR, with no handler to mend it, if the main
// thread then takes the signal first.
bool Target::SuitsMainThread() const {
  constexpr int kAttempts = 50;
  for (int attempt = 0; attempt < kAttempts; ++attempt, poll(nullptr, 0, 1)) {
    const ProcessStatus status = ParseStatus(Read("status").value_or(""));
    if (status.state == 'Z' || !status.Catches(request::kRequestSignal)) {
      return false;
    }
    if ((status.blocked_signals >> (request::kRequestSignal - 1) & 1) == 0) {
      return true;
    }
  }
  return false;
}

void Target::SendRequest(uint64_t value, bool is_first) const {
  if (HasPreload() == false || !CatchesRequests()) {
    RunningStatus();  // Exiting is the likelier cause.
    throw Failure("is exiting, or has started another program");
  }
  siginfo_t info{};
  info.si_signo = request::kRequestSignal;
  info.si_code = SI_QUEUE;
  info.si_pid = getpid();
  info.si_uid = getuid();
  info.si_value.sival_ptr = reinterpret_cast<void*>(value);
  if (is_first && SuitsMainThread() &&
      syscall(SYS_rt_tgsigqueueinfo, pid_, pid_, info.si_signo, &info) == 0) {
    return;
  }
  if (syscall(kPidfdSendSignal, folder_.get(), info.si_signo, &info, 0) == 0) {
    return;
  }
  // Kernels before 5.1 and some sandboxes lack that call.
  if (errno != ESRCH &&
      syscall(SYS_rt_sigqueueinfo, pid_, info.si_signo, &info) == 0) {
    return;
  }
  if (errno == ESRCH) throw Failure("has exited");
  // A full signal queue is no failure: the request is sent again.
  if (errno != EAGAIN) throw Failure(SystemError("cannot be signalled").what());
}

}  // namespace heldmem::process
