#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cli/serve/http.h"
#include "cli/serve/metrics.h"
#include "reports/snapshot/fixtures.h"

namespace heldmem::cli {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string Parsed(std::string_view text) {
  const std::optional<Address> address = ParseAddress(text);
  return address ? address->Text() : "refused";
}

TEST(ParseAddress, MeansLoopbackUnlessToldOtherwise) {
  EXPECT_EQ(Address().Text(), "127.0.0.1:9747");
  EXPECT_EQ(Parsed(" 80 "), "127.0.0.1:80");
  EXPECT_EQ(Parsed(":80"), "0.0.0.0:80");
  EXPECT_EQ(Parsed("[::1]:80"), "[::1]:80");
  EXPECT_EQ(Parsed("http://localhost:80/"), "localhost:80");
  for (const char* bad :
       {"", "host", "host:", "::1", "[]:1", "a:65536", "-1"}) {
    EXPECT_EQ(Parsed(bad), "refused") << bad;
  }
}

std::string MetricsOf(const reports::Snapshot& snapshot, size_t top) {
  Metrics metrics;
  metrics.AddProcess("t", 7, snapshot, top);
  return metrics.Text();
}

TEST(Metrics, NameTheLargestSitesAndSumTheRest) {
  reports::Snapshot snapshot = reports::EmptySnapshot();
  reports::AddStack(snapshot, {"large", "main"}, 12'345'678'901);
  reports::AddStack(snapshot, {"small", "main"}, 20);
  reports::AddStack(snapshot, {"tiny", "main"}, 3);
  const std::string text = MetricsOf(snapshot, 1);
  EXPECT_THAT(text,
              HasSubstr("heldmem_held_bytes{target=\"t\",program=\"demo\","
                        "pid=\"7\"} 12345678924\n"));
  EXPECT_THAT(text, HasSubstr("site=\"large\"} 12345678901\n"));
  EXPECT_THAT(text, HasSubstr("site=\"(other)\"} 23\n"));
  EXPECT_THAT(MetricsOf(snapshot, 0), Not(HasSubstr("site=")));
}

TEST(Metrics, LeaveOutWhatCannotBeHad) {
  const std::string text = MetricsOf(reports::EmptySnapshot(), 1);
  EXPECT_THAT(text, Not(HasSubstr("heldmem_arenas")));
  EXPECT_THAT(text, Not(HasSubstr("heldmem_fragmentation_ratio")));
}

TEST(Metrics, KeepNamesAsText) {
  reports::Snapshot snapshot = reports::EmptySnapshot();
  snapshot.process.program = "a\"} 1\nb\\\xff";
  EXPECT_THAT(MetricsOf(snapshot, 1),
              HasSubstr(R"(program="a\"} 1\\x0ab\\\\xff")"));
}

}  // namespace

}  // namespace heldmem::cli
