#include <string>

#include "cli/check/gate.h"
#include "cli/check/suppressions.h"
#include "gtest/gtest.h"
#include "util/error.h"

namespace heldmem::cli {
namespace {

bool Matches(const std::string& pattern, const std::string& name) {
  Suppressions suppressions;
  suppressions.Parse(
      "\xef\xbb\xbf# Saved on Windows.\r\n\r\n  leak:" + pattern + " \r\n",
      "file");
  return suppressions.Match(name);
}

TEST(Suppressions, MatchAsLeakSanitizersDo) {
  EXPECT_TRUE(Matches("Cache", "app::Cache::Add"));
  EXPECT_TRUE(Matches("app*Add", "app::Cache::Add"));
  EXPECT_TRUE(Matches("^app::Cache::Add$", "app::Cache::Add"));
  EXPECT_TRUE(Matches("Cache::Add(int, char const*)", "app::Cache::Add"));
  EXPECT_TRUE(Matches("Map::operator[]", "Map::operator[]"));
  EXPECT_TRUE(Matches("Task::operator()", "Task::operator()"));
  EXPECT_TRUE(Matches("libz.so", "/usr/lib/libz.so.1"));
  EXPECT_FALSE(Matches("^Cache", "app::Cache::Add"));
  EXPECT_FALSE(Matches("Cache$", "app::Cache::Add"));
  EXPECT_FALSE(Matches("Cache::Add(int)", "Cache::AddAll"));
  EXPECT_FALSE(Matches("Ca?he", "Cache"));
  EXPECT_FALSE(Matches("*", ""));
}

TEST(Suppressions, NameTheLineThatIsWrong) {
  try {
    Suppressions().Parse("leak:a\n\nrace:b\n", "lsan.supp");
    FAIL();
  } catch (const Error& error) {
    EXPECT_TRUE(std::string(error.what())
                    .starts_with("lsan.supp:3: expected `leak:PATTERN`"));
  }
}

TEST(ParseRate, TakesWhatPeopleType) {
  EXPECT_EQ(ParseRate("1000/s"), 1);
  EXPECT_EQ(ParseRate("1000"), 1);
  EXPECT_EQ(ParseRate(" 60000 B / min "), 1);
  EXPECT_EQ(ParseRate("2000/2s"), 1);
  EXPECT_EQ(ParseRate("1M/h"), ParseRate("1 MiB/60min"));
  EXPECT_EQ(ParseRate("0"), 0);
  for (const char* bad : {"", "fast", "1M/", "1M/0s", "/s", "1M/week/s"}) {
    EXPECT_EQ(ParseRate(bad), std::nullopt) << bad;
  }
}

}  // namespace
}  // namespace heldmem::cli
