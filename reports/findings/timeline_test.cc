// The verdict on made-up timelines and holdings. tests/corpus has real ones.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

#include "fmt/format.h"
#include "reports/analysis/ledger_rows.h"
#include "reports/findings/report.h"
#include "reports/snapshot/fixtures.h"
#include "util/lists.h"
#include "util/numbers.h"

namespace heldmem::reports {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr uint64_t kSteps = 40, kStepMillis = 90'000, kTable = 4096 * kMiB;

// An hour of a process with a large table. Each step adds to what it had.
class Hour : public testing::Test {
 protected:
  Hour() {
    snapshot_.uptime_nanos = kSteps * kStepMillis * 1'000'000;
    snapshot_.process.most_mappings = 65530;
    AddStack(snapshot_, {"table"}, kTable);
    snapshot_.ledger = ledger_ = {.total = kTable, .malloc_in_use = kTable};
    for (uint64_t step = 1; step <= kSteps; ++step) {
      snapshot_.timeline.push_back({.uptime_millis = step * kStepMillis,
                                    .anonymous = kTable,
                                    .held = kTable,
                                    .threads = 1,
                                    .mappings = 30,
                                    .descriptors = 3,
                                    .shared_files = 0});
    }
  }

  void EachStep(const std::function<void(TimelinePoint&, uint64_t)>& change) {
    for (uint64_t i = 0; i < kSteps; ++i) change(snapshot_.timeline[i], i + 1);
  }

  void Grow(uint64_t Ledger::* part, uint64_t bytes) {
    EachStep(
        [&](auto& point, uint64_t step) { point.anonymous += step * bytes; });
    ledger_.*part += kSteps * bytes;
    ledger_.total = SumOfParts(ledger_);
    snapshot_.ledger = ledger_;
  }

  void Make(const std::string& maker, ResourceKind kind, uint64_t bytes,
            uint32_t count) {
    Holding holding = {kind, snapshot_.stacks.size()};
    for (uint64_t i = 0; i < kSteps; ++i) {
      holding.cohorts.push_back({i * kStepMillis + 1, bytes, count});
    }
    AddStack(snapshot_, {maker, "main"}, 0).mapped = {
        .bytes = kSteps * bytes, .mapped_size = kSteps * bytes};
    snapshot_.holdings.push_back(holding);
  }

  void Contain(uint64_t limit,
               const std::function<void(Cgroup&, uint64_t)>& add) {
    EachStep([&](TimelinePoint& point, uint64_t step) {
      Cgroup cgroup = {.version = 2,
                       .limit = limit,
                       .anonymous = point.anonymous,
                       .kernel = 0,
                       .kernel_reclaimable = 0};
      add(cgroup, step);
      cgroup.usage = Unreclaimable(cgroup);
      snapshot_.cgroup = point.cgroup = cgroup;
    });
  }

  Finding Verdict() const { return Analyze(snapshot_).verdict; }

  // Each finding as "kind/cause name".
  std::vector<std::string> Findings() const {
    return Map(Analyze(snapshot_).findings, [](const Finding& finding) {
      return fmt::format("{}/{} {}", NameOf(finding.kind),
                         NameOf(finding.cause), finding.name);
    });
  }

  Snapshot snapshot_ = EmptySnapshot();
  Ledger ledger_;
};

TEST_F(Hour, SteadySaysForHowLong) {
  EXPECT_THAT(Findings(), ElementsAre());
  EXPECT_THAT(Verdict().text,
              HasSubstr("Steady: nothing has grown in the last 58m"));
}

TEST_F(Hour, TheLeakThatWouldKillFirstComesFirst) {
  Make("open_segment", ResourceKind::kAnonymousMapping, kMiB, 1);
  Grow(&Ledger::mappings, kMiB);
  Make("spawn", ResourceKind::kLiveThread, 2 * kMiB, 2);
  Grow(&Ledger::stacks, 2 * kMiB);
  EachStep([](auto& point, uint64_t step) { point.threads += 2 * step; });
  EXPECT_THAT(Findings(),
              ElementsAre("leak/threads spawn", "leak/mappings open_segment"));

  Make("reserve", ResourceKind::kAnonymousMapping, 0, 1500);
  EachStep([](auto& point, uint64_t step) { point.mappings = 1500 * step; });
  EXPECT_EQ(Findings().front(), "leak/mapping_count reserve");
  EXPECT_NEAR(Real(Verdict().millis_to_limit.value_or(0)), 5530 * 60, 30'000);
}

TEST_F(Hour, AgesNeverOutvoteAFlatTotal) {
  Make("open_segment", ResourceKind::kAnonymousMapping, kMiB, 1);
  Stack& stack = AddStack(snapshot_, {"remember"}, kSteps * kMiB);
  for (uint64_t i = 0; i < kSteps; ++i) {
    stack.cohorts.push_back({i * kStepMillis, kMiB, 2});
  }
  EXPECT_THAT(Findings(), ElementsAre());
}

TEST_F(Hour, AnExactRiseIsALeakThoughTheAgesAreUneven) {
  Stack& stack = AddStack(snapshot_, {"log_request"}, 30 * kMiB);
  stack.cohorts = {{2'000'000, 20 * kMiB, 40}, {100'000, 10 * kMiB, 20}};
  Grow(&Ledger::malloc_in_use, kMiB);
  snapshot_.sampling.interval = kMiB / 2;
  EachStep(
      [](auto& point, uint64_t step) { point.held += step * kMiB * 3 / 4; });
  EXPECT_THAT(Findings(), ElementsAre("leak/malloc log_request"));
  EXPECT_NEAR(Verdict().bytes_per_milli * kStepMillis / kMiB, 1, 0.01);
}

TEST_F(Hour, GrowthThatNoCallExplainsIsReportedWithItsPart) {
  ledger_.mappings_without_stack = kSteps * kMiB;
  Grow(&Ledger::mappings, kMiB);
  EXPECT_THAT(Findings(), ElementsAre("leak/unattributed "));
  EXPECT_THAT(Verdict().evidence, HasSubstr("mappings that have no stack"));

  // With a gap, it may as well have come at the start.
  snapshot_.timeline.erase(snapshot_.timeline.begin() + 1,
                           snapshot_.timeline.end() - 1);
  EXPECT_EQ(Verdict().cause, Cause::kTooEarly);
  snapshot_.timeline.clear();
  EXPECT_EQ(Verdict().cause, Cause::kFiguresMissing);
}

TEST_F(Hour, ATableHidesNoFastLeakInAShortRun) {
  Make("open_segment", ResourceKind::kAnonymousMapping, kMiB / 8, 1);
  Grow(&Ledger::mappings, kMiB / 8);
  EXPECT_THAT(Findings(), ElementsAre());

  constexpr uint64_t kFaster = 360;
  snapshot_.uptime_nanos /= kFaster;
  EachStep([](auto& point, uint64_t) { point.uptime_millis /= kFaster; });
  for (auto& cohort : snapshot_.holdings[0].cohorts) {
    cohort.age_millis /= kFaster;
  }
  EXPECT_THAT(Findings(), ElementsAre("leak/mappings open_segment"));
}

TEST_F(Hour, FreeMemoryThatKeepsGrowingIsRetention) {
  Grow(&Ledger::malloc_free, kMiB);
  EXPECT_THAT(Findings(), ElementsAre("retention/fragmentation "));
}

TEST_F(Hour, GrowthTooSmallToJudgeIsNotSteady) {
  EachStep([](auto& point, uint64_t step) { point.descriptors = 10 * step; });
  EXPECT_THAT(Verdict().text, HasSubstr("descriptors"));
  EXPECT_EQ(Verdict().cause, Cause::kTooEarly);
}

TEST_F(Hour, TheContainersOwnPartsAreWatched) {
  Contain(2 * kTable,
          [](Cgroup& c, uint64_t step) { c.sockets = step * 4 * kMiB; });
  EXPECT_THAT(Findings(), ElementsAre("leak/sockets "));
  Contain(2 * kTable,
          [](Cgroup& c, uint64_t step) { c.tmpfs = step * 4 * kMiB; });
  EXPECT_THAT(Findings(), ElementsAre("leak/shared_memory "));
  Contain(2 * kTable,
          [](Cgroup& c, uint64_t step) { c.kernel = step * 4 * kMiB; });
  EXPECT_THAT(Findings(), ElementsAre("leak/kernel "));
  EXPECT_NEAR(Real(Verdict().millis_to_limit.value_or(0)), 984 * kStepMillis,
              1e6);
  Contain(2 * kTable, [](Cgroup& c, uint64_t step) {
    c.kernel = c.kernel_reclaimable = step * 4 * kMiB;
  });
  EXPECT_EQ(Verdict().kind, VerdictKind::kSteady);
}

TEST_F(Hour, NearTheLimitIsNeverSteady) {
  Contain(kTable / 9 * 10, [](Cgroup&, uint64_t) {});
  EXPECT_THAT(Findings(), ElementsAre("unknown/at_limit table"));
  EXPECT_THAT(Verdict().evidence,
              HasSubstr("Most is malloc, in use (4.0 GiB)"));
  Contain(kTable / 9 * 10, [](Cgroup& c, uint64_t) { c.swap_room = kTable; });
  EXPECT_EQ(Verdict().kind, VerdictKind::kSteady);
}

TEST_F(Hour, GrowthDuringTheSnapshotIsNotBlamedOnOthers) {
  for (const uint64_t gain : {kTable / 10, 2 * kTable}) {
    Contain((kTable + gain) / 9 * 10,
            [&](Cgroup& c, uint64_t) { c.anonymous += gain; });
    EXPECT_THAT(Verdict().evidence, HasSubstr("other processes"));
    Contain((kTable + gain) / 9 * 10, [&](Cgroup& c, uint64_t) {
      c.own_anonymous = c.anonymous += gain;
    });
    EXPECT_THAT(Verdict().evidence, Not(HasSubstr("other processes")));
    EXPECT_THAT(Findings(), ElementsAre("unknown/at_limit table"));
  }
}

TEST_F(Hour, AnyFiguresGetAVerdictThatIsTheFirstFinding) {
  std::mt19937_64 random(1);
  const auto any = [&] { return random() >> (16 + random() % 48); };
  for (int round = 0; round < 300; ++round) {
    snapshot_.holdings.clear();
    Make("maker", static_cast<ResourceKind>(random() % 10), any(), any() % 999);
    const uint64_t slope = any() >> 8, noise = any() + 1;
    EachStep([&](TimelinePoint& point, uint64_t step) {
      point.anonymous = step * slope + random() % noise;
      point.shared_files = point.held =
          round % 3 == 0 ? any() : point.anonymous;
      point.mappings = point.threads = any();
      if (round > 250) point.uptime_millis = any();
    });
    Contain(any(), [&](Cgroup& c, uint64_t step) { c.kernel = step * slope; });
    const Analysis analysis = Analyze(snapshot_);
    const Finding& verdict = analysis.verdict;
    ASSERT_FALSE(verdict.text.empty());
    ASSERT_TRUE(std::isfinite(verdict.bytes_per_milli)) << round;
    ASSERT_EQ(verdict.text, analysis.findings.empty()
                                ? verdict.text
                                : analysis.findings[0].text);
    ASSERT_FALSE(verdict.kind == VerdictKind::kSteady &&
                 LimitOf(snapshot_).value().IsNear());
  }
}

TEST_F(Hour, ASumIsNotSteadyWhileAnInstanceGrows) {
  const Snapshot& sum = snapshot_;
  History history = {.series = {}, .other_runs = {}, .instances = {}};
  history.instances.push_back(Summarize(snapshot_, "calm"));
  EachStep(
      [](auto& point, uint64_t step) { point.shared_files = step * kMiB; });
  history.instances.push_back(Summarize(snapshot_, "busy"));
  snapshot_.timeline.clear();
  EXPECT_THAT(Analyze(sum, history).verdict.text,
              HasSubstr("Report on busy alone"));
}

}  // namespace
}  // namespace heldmem::reports
