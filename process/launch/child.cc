#include "process/launch/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/launch/path_search.h"
#include "util/error.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::process {
namespace {

sigset_t AllSignals() {
  sigset_t all;
  sigfillset(&all);
  return all;
}

// Takes a blocked signal's action here and now.
void DeliverNow(int signal) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  raise(signal);
  sigprocmask(SIG_UNBLOCK, &one, nullptr);
  sigprocmask(SIG_BLOCK, &one, nullptr);
}

// Otherwise the far end of a pipe would not notice the command closing it.
void LetGoOfStandardStreams() {
  const Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) {
    const bool inherited = fcntl(fd, F_GETFD) == 0;
    if (null && inherited) dup2(null.get(), fd);
  }
}

}  // namespace

Child::Child(const std::vector<std::string>& command) {
  const std::vector<char*> arguments = ExecArray(command);
  // execvp says EACCES also if it only met a folder that it may not search.
  const bool exists = !FindInPath(command[0], F_OK).empty();

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw SystemError("cannot make a pipe");
  const Descriptor from_child(ends[0]);
  Descriptor to_parent(ends[1]);

  const sigset_t all = AllSignals();
  sigset_t inherited_mask;
  sigprocmask(SIG_BLOCK, &all, &inherited_mask);
  // If it were ignored, the kernel would discard the exit status.
  const sighandler_t inherited_sigchld = signal(SIGCHLD, SIG_DFL);

  pid_ = fork();
  if (pid_ < 0) throw SystemError("cannot start " + command[0]);
  if (pid_ == 0) {
    signal(SIGCHLD, inherited_sigchld);
    sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
    execvp(arguments[0], arguments.data());
    const int error = exists ? errno : ENOENT;
    WriteAll(to_parent.get(),
             {reinterpret_cast<const char*>(&error), sizeof error});
    _exit(error == ENOENT ? 127 : 126);
  }
  to_parent = Descriptor();
  if (read(from_child.get(), &exec_error_, sizeof exec_error_) <= 0) {
    exec_error_ = 0;
  }
  LetGoOfStandardStreams();
}

int Child::Wait() const {
  const sigset_t all = AllSignals();
  while (true) {
    int status = 0;
    const pid_t ended = waitpid(pid_, &status, WNOHANG);
    if (ended == pid_) return status;
    if (ended < 0) throw SystemError("cannot wait for the command");
    siginfo_t info;
    const int signal = sigwaitinfo(&all, &info);
    if (signal < 0 || signal == SIGCHLD) continue;
    PassOn(info);
    // The shell is waiting for us, not the command, to stop.
    if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU) {
      DeliverNow(signal);
    }
  }
}

void Child::PassOn(const siginfo_t& info) const {
  const int signal = info.si_signo;
  if (info.si_code > 0) {
    // A terminal signals the whole process group, except that only the leader
    // of the session hears of a hang-up. An alarm was set before our exec.
    const bool for_us_alone =
        signal == SIGALRM || (signal == SIGHUP && getsid(0) == getpid());
    if (for_us_alone || getpgid(pid_) != getpgrp()) kill(pid_, signal);
  } else if (info.si_pid == pid_) {
    // It signalled its own group, or its parent: neither calls for an echo.
  } else if (info.si_code == SI_QUEUE) {
    sigqueue(pid_, signal, info.si_value);
  } else {
    kill(pid_, signal);
  }
}

int MirrorStatus(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  const int fatal = WTERMSIG(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // Our core would replace the command's.
  signal(fatal, SIG_DFL);
  DeliverNow(fatal);
  return 128 + fatal;
}

}  // namespace heldmem::process
