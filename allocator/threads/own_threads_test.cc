#include "allocator/threads/own_threads.h"

#include <atomic>
#include <thread>

#include "allocator/hooks/hooks.h"
#include "base/test_support.h"
#include "gtest/gtest.h"
#include "platform/syscall.h"

namespace heldmem {

namespace {

constexpr uint64_t kEndless = 3'600'000;

std::atomic<int> runs, last_thread;
constinit SideStack once_stack(64 << 10), lasting_stack(64 << 10);

bool CountRun() {
  last_thread = ThreadId();
  ++runs;
  return true;
}

bool CountRunAndStay() {
  CountRun();
  while (Rest(kEndless)) {
  }
  return false;
}

constexpr Job kOnce = {Job::kWriter, CountRun, once_stack, Job::kOwn};
constexpr Job kLasting = {Job::kTimer, CountRunAndStay, lasting_stack,
                          Job::kShared};
constexpr Job kLastingInLibc = {Job::kTimer, CountRunAndStay, lasting_stack,
                                Job::kShared, [] { return true; }};

bool Exists(int thread) {
  return Syscall(SYS_tgkill, ProcessId(), thread, 0) == 0;
}

void AwaitRuns(int count) {
  while (runs < count) std::this_thread::yield();
}

// Each case is a process of its own, so its jobs end with it.
void InNewProcess(const std::function<void()>& body) {
  [[maybe_unused]] static const bool kReady =
      (BindLibcHooks(), AllowOwnThreads(), true);
  WatchForksOnce();
  EXPECT_TRUE(PassesInChild(body));
}

TEST(OwnThreads, AJobRunsOnItsOwnThreadOrOnTheCallers) {
  InNewProcess([] {
    ASSERT_EQ(StartJob(kOnce), 0);
    AwaitThreadGone(kOnce.id, kEndless);
    EXPECT_EQ(runs, 1);
    EXPECT_FALSE(Exists(last_thread));
    RunJobHere(kOnce);
    EXPECT_EQ(runs, 2);
    EXPECT_EQ(last_thread, ThreadId());
  });
}

TEST(OwnThreads, StandingAsideEndsEitherKindAndStartsItAgain) {
  for (const Job* job : {&kLasting, &kLastingInLibc}) {
    InNewProcess([&] {
      ASSERT_EQ(StartJob(*job), 0);
      for (int round = 1; round <= 20; ++round) {
        AwaitRuns(round);
        const StandAside outer;
        EXPECT_FALSE(Exists(last_thread));
        {
          const StandAside inner;
        }
        EXPECT_FALSE(JobRuns(job->id));
      }
    });
  }
}

TEST(OwnThreads, AJobThatIsWantedMeanwhileWaits) {
  InNewProcess([] {
    {
      const StandAside aside;
      ASSERT_EQ(StartJob(kOnce), 0);
      EXPECT_FALSE(JobRuns(kOnce.id));
      EXPECT_TRUE(JobsAwaitThisThread());
    }
    AwaitThreadGone(kOnce.id, kEndless);
    EXPECT_EQ(runs, 1);
    StandAside().ForGood();
    ASSERT_EQ(StartJob(kOnce), 0);
    EXPECT_FALSE(JobRuns(kOnce.id));
  });
}

TEST(OwnThreads, NoStartIsLostAmongAsides) {
  InNewProcess([] {
    const std::jthread other([](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        {
          const StandAside aside;
          const int before = runs;
          std::this_thread::yield();
          EXPECT_EQ(runs, before);
        }
        std::this_thread::yield();
      }
    });
    for (int i = 0; i < 200; ++i) {
      const int before = runs;
      ASSERT_EQ(StartJob(kOnce), 0);
      AwaitRuns(before + 1);
    }
  });
}

}  // namespace
}  // namespace heldmem
