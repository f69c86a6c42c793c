#include "process/launch/job.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <new>

#include "process/tree.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/text.h"

namespace heldmem::process {

// Shared with the keeper, which writes each member before the flag after it.
struct Job::SharedState {
  Ending ending;
  std::atomic<bool> has_ended = false;
  Usage usage;
  std::atomic<bool> is_over = false;

  void ReapAll(pid_t command, int64_t start_millis);
};

namespace {

constexpr int kSetChildSubreaper = 36;  // Newer than our kernel headers.

// Returns only on failure.
void Execute(const std::vector<std::string>& command,
             const Variables& environment, int input, int output) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : environment) {
    entries.push_back((name + "=").append(value));
  }
  std::vector<char*> variables = ExecArray(entries);
  environ = variables.data();
  setsid();
  dup2(input, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execvp(command[0].c_str(), ExecArray(command).data());
}

double Seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) +
         static_cast<double>(time.tv_usec) / 1e6;
}

Usage UsageOfChildren() {
  rusage own{};
  rusage children{};
  getrusage(RUSAGE_SELF, &own);
  getrusage(RUSAGE_CHILDREN, &children);
  // Until its exec, the command was a copy of us, and that peak counts too.
  constexpr int64_t kSlackKib = 1024;
  const bool is_theirs = children.ru_maxrss > own.ru_maxrss + kSlackKib;
  return {Seconds(children.ru_utime) + Seconds(children.ru_stime),
          is_theirs ? static_cast<uint64_t>(children.ru_maxrss) * 1024 : 0};
}

}  // namespace

void Job::SharedState::ReapAll(pid_t command, int64_t start_millis) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGCHLD);
  sigaddset(&wanted, SIGTERM);
  for (bool killing = false;;) {
    int status = 0;
    const pid_t ended = waitpid(-1, &status, WNOHANG | __WALL);
    if (ended < 0) break;
    if (ended == command && !has_ended) {
      ending.wait_status = status;
      ending.millis = NowMillis() - start_millis;
      has_ended = true;
    }
    if (ended > 0) continue;
    // Again and again, since they may fork meanwhile.
    if (killing) {
      for (const pid_t pid : DescendantsOf(getpid())) kill(pid, SIGKILL);
    }
    constexpr timespec kPause = {0, 20'000'000};
    killing |=
        sigtimedwait(&wanted, nullptr, killing ? &kPause : nullptr) == SIGTERM;
  }
  usage = UsageOfChildren();
  is_over = true;
}

Job::Job(const std::vector<std::string>& command, const Variables& environment,
         int input, int output) {
  void* page = mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE,
                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw SystemError("cannot start " + command[0]);
  shared_ = new (page) SharedState;
  // If it were ignored, the kernel would discard exit statuses.
  signal(SIGCHLD, SIG_DFL);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  const pid_t parent = getpid();
  keeper_ = fork();
  if (keeper_ == 0) {
    setsid();
    prctl(kSetChildSubreaper, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent) _exit(0);
    const int64_t start_millis = NowMillis();
    const pid_t child = fork();
    if (child == 0) Execute(command, environment, input, output);
    if (child <= 0) shared_->ending.exec_error = errno;
    if (child == 0) _exit(127);
    if (child < 0) shared_->has_ended = true;
    shared_->ReapAll(child, start_millis);
    _exit(0);
  }
  const int error = errno;
  sigprocmask(SIG_SETMASK, &before, nullptr);
  if (keeper_ < 0) {
    munmap(shared_, sizeof(SharedState));
    throw SystemError("cannot start " + command[0], error);
  }
}

Job::~Job() {
  Finish();
  munmap(shared_, sizeof(SharedState));
}

std::optional<Ending> Job::ending() const {
  if (!shared_->has_ended) return std::nullopt;
  return shared_->ending;
}

bool Job::IsOver() const { return shared_->is_over; }

void Job::Signal(int signal) const {
  if (keeper_ < 0) return;
  for (const pid_t pid : DescendantsOf(keeper_)) kill(pid, signal);
}

Usage Job::Finish() {
  if (keeper_ > 0) {
    kill(keeper_, SIGTERM);
    while (waitpid(keeper_, nullptr, 0) < 0 && errno == EINTR) {
    }
    keeper_ = -1;
  }
  return shared_->usage;
}

}  // namespace heldmem::process
