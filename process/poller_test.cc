#include "process/poller.h"
#include <gtest/gtest.h>
#include <unistd.h>

namespace heldmem::process {
namespace {

TEST(Pace, KeepsAnyCostUnderOnePercent) {
  EXPECT_EQ(RestMillis(1000, 1000), 1000);
  for (int64_t millis = 1; millis < 100'000; millis *= 3) {
    EXPECT_GT(RestMillis(millis * 1'000'000, 1), 100 * millis);
  }
}

std::string Answer(const Target&, int64_t) {
  usleep(2000);
  return "answer";
}

std::string Refuse(const Target& target, int64_t) {
  throw Error("no " + Answer(target, 0));
}

TEST(Poller, CountsThePeriodFromTheRequestUnlessItFailed) {
  Poller poller(getpid(), Pace::kPeriodic, 60'000, 1);
  EXPECT_TRUE(poller.IsDue());
  const PollResult answered = poller.Poll(Answer);
  EXPECT_EQ(answered.answer, "answer");
  EXPECT_EQ(poller.due_millis(), answered.sent_millis + 60'000);
  const PollResult refused = poller.Poll(Refuse);
  EXPECT_EQ(refused.error, "no answer");
  EXPECT_EQ(poller.due_millis(), refused.ended_millis + 60'000);
}

TEST(Poller, PaysForARequestThatWasNotDue) {
  Poller poller(getpid(), Pace::kByCost, 60'000, 1);
  const PollResult first = poller.Poll(Answer);
  poller.Poll(Refuse);
  EXPECT_GE(poller.due_millis(), first.ended_millis + 120'000);
}

}  // namespace

}  // namespace heldmem::process
