#include "allocator/host/settings.h"

#include <string>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"

namespace heldmem {
namespace {

using Lines = std::vector<std::string>;

Lines& Complaints() {
  static Lines lines;
  return lines;
}

Settings Parse(std::vector<const char*> environment) {
  Complaints().clear();
  environment.push_back(nullptr);
  return ParseSettings(environment.data(), [](std::string_view line) {
    Complaints().emplace_back(line);
  });
}

void ExpectDefaults(const Settings& settings) {
  EXPECT_EQ(settings.sample_interval, 512U << 10);
  EXPECT_EQ(settings.seed, std::nullopt);
  EXPECT_EQ(settings.signal, SIGUSR2);
  EXPECT_EQ(settings.every_millis, 0U);
  EXPECT_FALSE(settings.at_exit);
  EXPECT_EQ(settings.keep_bytes, Settings().keep_bytes);
  EXPECT_EQ(settings.folder, "");
  EXPECT_EQ(settings.temporary_folder, "/tmp");
  EXPECT_EQ(settings.only, "");
}

TEST(Settings, EmptyValuesAndOtherVariablesChangeNothing) {
  ExpectDefaults(Parse({"HOME=/", "", "HELDMEM=1", "HELDMEM_SAMPLE=", "TMPDIR=",
                        "HELDMEM_DIR= ", "HELDMEM_EVERY=''", "HELDMEM_ONLY"}));
  EXPECT_EQ(Complaints(), Lines());
}

TEST(Settings, ReadsEveryVariable) {
  const Settings settings = Parse(
      {"HELDMEM_SAMPLE= 4 KiB ", "HELDMEM_SEED=0", "HELDMEM_SIGNAL=sigusr1",
       "HELDMEM_EVERY=\"5m\"", "HELDMEM_AT_EXIT=yes", "HELDMEM_KEEP=1.5M",
       "HELDMEM_DIR=/a b=c", "HELDMEM_WAIT=2s", "HELDMEM_ONLY=java",
       "TMPDIR=/scratch", "LD_PRELOAD=a.so:b.so"});
  EXPECT_EQ(Complaints(), Lines());
  EXPECT_EQ(settings.sample_interval, 4096U);
  EXPECT_EQ(settings.seed, 0U);
  EXPECT_EQ(settings.signal, SIGUSR1);
  EXPECT_EQ(settings.every_millis, 300'000U);
  EXPECT_TRUE(settings.at_exit);
  EXPECT_EQ(settings.keep_bytes, 1536U << 10);
  EXPECT_EQ(settings.wait_millis, 2000U);
  EXPECT_EQ(settings.folder, "/a b=c");
  EXPECT_EQ(settings.only, "java");
  EXPECT_EQ(settings.temporary_folder, "/scratch");
  EXPECT_EQ(settings.preload, "a.so:b.so");
}

TEST(Settings, SwitchesThatHaveAThirdWord) {
  EXPECT_EQ(Parse({"HELDMEM_PYTHON=Frames"}).python, PythonDetail::kFrames);
  EXPECT_EQ(Parse({"HELDMEM_PYTHON=0"}).python, PythonDetail::kOff);
  EXPECT_FALSE(Parse({"HELDMEM_AT_EXIT=1"}).scans_at_exit);
  const Settings scan = Parse({"HELDMEM_AT_EXIT=Scan"});
  EXPECT_TRUE(scan.at_exit && scan.scans_at_exit);
}

TEST(Settings, WordsForAllAndNothing) {
  const Settings settings = Parse({"HELDMEM_SAMPLE=all", "HELDMEM_SIGNAL=none",
                                   "HELDMEM_EVERY=off", "HELDMEM_EVERY=0s"});
  EXPECT_EQ(Complaints(), Lines());
  EXPECT_EQ(settings.sample_interval, 0U);
  EXPECT_EQ(settings.signal, 0);
  EXPECT_EQ(settings.every_millis, 0U);
}

TEST(Settings, EachBadValueGetsOneLineAndTheDefault) {
  const std::string long_folder = "HELDMEM_DIR=" + std::string(5000, 'x');
  for (const char* entry :
       {"HELDMEM_SAMPLE=0", "HELDMEM_SAMPLE=2T", "HELDMEM_SAMPLE=lots",
        "HELDMEM_SEED=-1", "HELDMEM_SIGNAL=KILL", "HELDMEM_EVERY=9ms",
        "HELDMEM_EVERY=0.5ms", "HELDMEM_EVERY=on", "HELDMEM_AT_EXIT=2",
        "HELDMEM_EVERY=18446744073709551615ms", "HELDMEM_KEEP=10%",
        long_folder.c_str()}) {
    const std::string_view start = Prefix(entry, 80);
    SCOPED_TRACE(start);
    ExpectDefaults(Parse({entry}));
    ASSERT_EQ(Complaints().size(), 1U);
    EXPECT_TRUE(Complaints()[0].starts_with(start));
    EXPECT_NE(Complaints()[0].find("is ignored: expected"), std::string::npos);
  }
}

TEST(Settings, AMisspeltNameDoesNotSpoilTheOthers) {
  EXPECT_TRUE(Parse({"HELDMEM_SAMPEL=4K", "HELDMEM_AT_EXIT=1"}).at_exit);
  EXPECT_EQ(Complaints(),
            Lines({"HELDMEM_SAMPEL is ignored: there is no such setting"}));
}

TEST(ListNames, MatchesWholeBaseNames) {
  for (const char* list : {"java", "node,java", "node, java", "node java",
                           "java:node", "a;'java'", "/opt/jdk/bin/java"}) {
    EXPECT_TRUE(ListNames(list, "/usr/bin/java")) << list;
  }
  for (const char* list : {"", ",", "jav", "javac", "Java", "java/node"}) {
    EXPECT_FALSE(ListNames(list, "/usr/bin/java")) << list;
  }
  EXPECT_TRUE(ListNames("a, my server", "/bin/my server"));
  EXPECT_FALSE(ListNames("a,,b", ""));
}

TEST(IsAllocatorSetting, LetsNothingElseIntoSnapshots) {
  EXPECT_TRUE(IsAllocatorSetting("MALLOC_ARENA_MAX=2"));
  EXPECT_TRUE(IsAllocatorSetting("MIMALLOC_PURGE_DELAY=0"));
  EXPECT_FALSE(IsAllocatorSetting("MALLOC_CONF_TOKEN=secret"));
  EXPECT_FALSE(IsAllocatorSetting("GITHUB_TOKEN=MALLOC_CONF"));
}

}  // namespace
}  // namespace heldmem
