#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cli/compare/answer.h"
#include "cli/compare/formats.h"
#include "cli/compare/memory_watch.h"
#include "cli/compare/variants.h"
#include "util/numbers.h"
#include "util/test_support.h"

namespace heldmem::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// A variant with a run for each final RSS, in MiB.
Variant Measured(const std::string& spec, const std::vector<double>& sizes,
                 double cpu_seconds = 1) {
  VariantChoices choices;
  EXPECT_TRUE(choices.AddNamed(spec));
  Variant variant = choices.named.at(0);
  for (const double size : sizes) {
    auto& run = variant.runs.emplace_back();
    run.allocator = "glibc";
    run.figures = {{Figure::kFinalRss, size * kMiB},
                   {Figure::kCpu, cpu_seconds}};
  }
  return variant;
}

Experiment Decided(std::vector<Variant> variants) {
  Experiment experiment;
  experiment.variants = std::move(variants);
  experiment.answer = Decide(experiment);
  return experiment;
}

AnswerKind KindOf(const std::vector<double>& before,
                  const std::vector<double>& after) {
  return Decided({Measured("glibc", before), Measured("arena-max=2", after)})
      .answer.kind;
}

TEST(Decide, WantsADifferenceThatIsLargeAndSteady) {
  EXPECT_EQ(KindOf({100, 101, 102}, {80, 81, 82}), AnswerKind::kChange);
  EXPECT_EQ(KindOf({80, 81, 82}, {100, 101, 102}), AnswerKind::kKeep);
  EXPECT_EQ(KindOf({100, 100, 100}, {97, 97, 97}),
            AnswerKind::kNoClearDifference);
  EXPECT_EQ(KindOf({70, 100, 130}, {60, 80, 110}),
            AnswerKind::kNoClearDifference);
  EXPECT_EQ(KindOf({3, 3, 3}, {2, 2, 2}), AnswerKind::kNoClearDifference);
  EXPECT_EQ(KindOf({100}, {92}), AnswerKind::kNoClearDifference);
  EXPECT_EQ(KindOf({100}, {80}), AnswerKind::kChange);
  EXPECT_EQ(KindOf({70, 100, 130}, {80}), AnswerKind::kNoClearDifference);
  EXPECT_EQ(KindOf({100}, {}), AnswerKind::kNone);
}

TEST(Decide, SaysWhenMoreRunsMightTell) {
  const Answer answer =
      Decided({Measured("glibc", {70, 130}), Measured("trim", {50, 60})})
          .answer;
  EXPECT_THAT(answer.sentences.back(), HasSubstr("trim may be smaller"));
}

TEST(Decide, PrefersTheCheapestAndSimplestOfEquals) {
  const Answer answer = Decided({Measured("glibc", {500, 501}),
                                 Measured("arena-max=1", {100, 100}, 3),
                                 Measured("trim", {101, 101}),
                                 Measured("arena-max=2", {102, 102}, 1.02),
                                 Measured("arena-max=4", {200, 200})})
                            .answer;
  EXPECT_EQ(answer.best, 3);
  EXPECT_EQ(answer.saving_bytes, 398.5 * kMiB);
  EXPECT_THAT(answer.deployment.lines, ElementsAre("MALLOC_ARENA_MAX=2"));
}

TEST(Decide, GivesTheCpuCostAndLinesThatNeedNoHeldmem) {
  const Answer answer = Decided({Measured("glibc", {500, 501}, 10),
                                 Measured("jemalloc-background", {20, 21}, 12)})
                            .answer;
  EXPECT_EQ(answer.sentences.at(1),
            "CPU time is 12.0s against 10.0s, 20% more.");
  EXPECT_THAT(answer.deployment.lines,
              ElementsAre("LD_PRELOAD=libjemalloc.so.2",
                          "MALLOC_CONF=background_thread:true"));
}

TEST(Decide, NeverRecommendsAVariantThatFailedOnce) {
  Variant flaky = Measured("mimalloc", {10, 10});
  flaky.runs[1].status = Status::kCrashed;
  EXPECT_EQ(Decided({flaky, Measured("glibc", {99, 99})}).answer.best, 1);
}

TEST(Decide, NeedsMostRunsToCallALeak) {
  Variant variant = Measured("glibc", {9, 9, 9});
  variant.runs[0].leak = "Likely leak.";
  EXPECT_NE(Decided({variant}).answer.kind, AnswerKind::kLeak);
  variant.runs[2].leak = "Likely leak.";
  EXPECT_EQ(Decided({variant}).answer.kind, AnswerKind::kLeak);
}

TEST(Variants, AreReadAsPeopleTypeThem) {
  const Variant variant = Measured(
      " fast : JEMALLOC MALLOC_CONF=a:1,b:2  OPTS='-Xmx1g -Da=b' EMPTY=", {});
  EXPECT_EQ(variant.name, "fast");
  EXPECT_EQ(variant.backend, "jemalloc");
  EXPECT_THAT(
      Assignments(variant.settings),
      ElementsAre("EMPTY=''", "MALLOC_CONF=a:1,b:2", "OPTS='-Xmx1g -Da=b'"));
  EXPECT_EQ(Measured("n=1: A=b:c", {}).name, "n=1");
  EXPECT_EQ(Measured("MALLOC_ARENA_MAX=2", {}).name, "arena-max=2");
}

TEST(Variants, ApplyArenaLimitsToGlibcAlone) {
  VariantChoices choices;
  ASSERT_TRUE(choices.AddBackends("jemalloc, glibc"));
  ASSERT_TRUE(choices.AddArenaLimits("2,default,2"));
  std::vector<std::string> names;
  for (const Variant& variant : ChooseVariants(choices)) {
    names.push_back(variant.name);
  }
  EXPECT_THAT(names, ElementsAre("jemalloc", "arena-max=2", "glibc"));
}

TEST(Environment, LosesOnlyWhatTunesAnAllocator) {
  Variables environment = ParseVariables(
      {"PATH=/bin", "mimalloc_verbose=1", "HELDMEM_SAMPLE=all",
       "LD_PRELOAD=/a/libtcmalloc.so /a/libfaketime.so",
       "GLIBC_TUNABLES=glibc.malloc.arena_max=1:glibc.rtld.nns=2"});
  EXPECT_EQ(RemoveTuning(environment).size(), 3);
  EXPECT_THAT(
      Assignments(environment),
      ElementsAre("GLIBC_TUNABLES=glibc.rtld.nns=2", "HELDMEM_SAMPLE=all",
                  "LD_PRELOAD=/a/libfaketime.so", "PATH=/bin"));
}

TEST(MemoryWatch, KeepsALongRunInFewPointsThatSpanIt) {
  MemoryWatch watch;
  for (int i = 1; i <= 100'000; ++i) watch.AddPoint({i * 0.02, 1});
  const std::vector<RssPoint>& points = watch.points();
  EXPECT_LE(points.size(), MemoryWatch::kMaxPoints);
  EXPECT_DOUBLE_EQ(points.back().seconds, 2000);
  for (size_t i = 1; i < points.size(); ++i) {
    EXPECT_LT(points[i].seconds - points[i - 1].seconds, 20);
  }
}

TEST(Formats, KeepNamesAsText) {
  const Experiment experiment = Decided({Measured("=a|\"<b>\x1b: A=1", {9})});
  EXPECT_THAT(ExperimentToText(experiment, {}), Not(HasSubstr("\x1b")));
  EXPECT_THAT(ExperimentToMarkdown(experiment), HasSubstr("=a\\|\"\\<b\\>"));
  EXPECT_THAT(ExperimentToCsv(experiment), HasSubstr("\n\"'=a|\"\"<b>"));
}

TEST(SavedExperiment, IsRefusedWhenDamaged) {
  const std::string good = ExperimentToJson(Decided({Measured("glibc", {1})}));
  const auto error_of = [](const std::string& text) {
    return ErrorOf([&text] { ExperimentFromJson(text); });
  };
  EXPECT_EQ(error_of(good), "no error");
  EXPECT_THAT(error_of(good.substr(0, good.size() / 2)), HasSubstr("damaged"));
  EXPECT_THAT(error_of("{}"), HasSubstr("not the JSON"));
  EXPECT_THAT(error_of(std::string(100'000, '[')), HasSubstr("too deeply"));
  std::string negative = good;
  negative.insert(good.rfind("1048576"), "-");
  EXPECT_THAT(error_of(negative), HasSubstr("out of range"));
}

}  // namespace

}  // namespace heldmem::cli
