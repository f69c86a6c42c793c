#include "process/target.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/test_support.h"

namespace heldmem::process {
namespace {

using ::testing::HasSubstr;

TEST(ProcFiles, Status) {
  const ProcessStatus status = ParseStatus(
      "Name:\ta: b\nState:\tT (stopped)\nTgid:\t12\n"
      "Uid:\t1\t2\t3\t4\nVmHWM:\t     9 kB\nVmRSS:\t     7 kB\n"
      "SigIgn:\t0000000000000001\nSigCgt:\t0000000080000800\n");
  EXPECT_EQ(status.name, "a: b");
  EXPECT_EQ(status.state, 'T');
  EXPECT_EQ(status.thread_group, 12);
  EXPECT_EQ(status.user_ids, "1\t2\t3\t4");
  EXPECT_EQ(status.peak_resident, 9 << 10);
  EXPECT_EQ(status.resident, 7 << 10);
  EXPECT_TRUE(status.Catches(32));
  EXPECT_TRUE(status.Catches(SIGUSR2));
  EXPECT_FALSE(status.Catches(SIGHUP));
}

TEST(ProcFiles, Maps) {
  const std::string code = "7f00-7f10 r-xp 00001000 08:01 5    ";
  EXPECT_TRUE(MapsHavePreload(code + "/my lib/libheldmem.so (deleted)\n"));
  EXPECT_TRUE(MapsHavePreload(code + "/lib/libheldmem-0.1.so.2\n"));
  EXPECT_FALSE(MapsHavePreload(code + "/libheldmem/libc.so.6\n"));
  EXPECT_FALSE(
      MapsHavePreload("7f00-7f10 r--p 0 08:01 5 /lib/libheldmem.so\n"));
}

TEST(Target, NeverSignalsAProcessWithoutThePreloadAndFollowsItsFate) {
  const pid_t pid = fork();
  if (pid == 0) {
    sleep(60);
    _exit(0);
  }
  const auto await = [pid](int event) {
    siginfo_t info{};
    waitid(P_PID, pid, &info, event | WNOWAIT);
    return info.si_status;
  };
  const Target target(pid);
  const auto problem = [&] { return ErrorOf([&] { target.AwaitProfiler(); }); };
  EXPECT_THAT(problem(), HasSubstr("is not running under the heldmem preload"));
  EXPECT_NE(ErrorOf([&] { target.SendRequest(1, true); }), "no error");

  kill(pid, SIGSTOP);
  await(WSTOPPED | WEXITED);
  EXPECT_THAT(problem(), HasSubstr("is stopped"));
  kill(pid, SIGKILL);
  EXPECT_EQ(await(WEXITED), SIGKILL) << "the request signal killed it";
  EXPECT_THAT(problem(), HasSubstr("zombie"));
  waitpid(pid, nullptr, 0);
  EXPECT_THAT(problem(), HasSubstr("has exited"));
  EXPECT_THAT(ErrorOf([&] { Target{pid}; }), HasSubstr("no such process"));
}

}  // namespace
}  // namespace heldmem::process
