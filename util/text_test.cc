#include "util/text.h"

#include <gtest/gtest.h>

namespace heldmem::inline util {
namespace {

TEST(Printable, KeepsOrdinaryText) {
  EXPECT_EQ(Printable("a::b<é, 日本> 🙂"), "a::b<é, 日本> 🙂");
}

TEST(Printable, EscapesWhatCouldSteerATerminal) {
  EXPECT_EQ(Printable("\x1b[2J\r\n\x7f"), R"(\x1b[2J\x0d\x0a\x7f)");
  EXPECT_EQ(Printable({"a\0b", 3}), R"(a\x00b)");
  EXPECT_EQ(Printable("\xc2\x9b"), R"(\xc2\x9b)");  // CSI in one character.
  EXPECT_EQ(Printable(std::string{'\xe2', '\x80', '\xae'}), R"(\xe2\x80\xae)");
}

TEST(Printable, EscapesInvalidUtf8) {
  EXPECT_EQ(Printable("\xff"), R"(\xff)");
  EXPECT_EQ(Printable("\xc0\xaf"), R"(\xc0\xaf)");          // Overlong.
  EXPECT_EQ(Printable("\xed\xa0\x80"), R"(\xed\xa0\x80)");  // A surrogate.
  EXPECT_EQ(Printable("\xf4\x90\x80\x80"), R"(\xf4\x90\x80\x80)");  // Too high.
  EXPECT_EQ(Printable("x\xe6\x97"), R"(x\xe6\x97)");                // Cut.
}

TEST(Ellipsize, CutsBetweenCharacters) {
  EXPECT_EQ(Ellipsize("abcd", 4), "abcd");
  EXPECT_EQ(Ellipsize("ééééé", 4), "ééé…");
  EXPECT_EQ(Ellipsize("日本語", 4), "日…");
}

TEST(Format, SizesHaveAtMostThreeDigits) {
  EXPECT_EQ(FormatSize(999), "999 B");
  EXPECT_EQ(FormatSize(1536), "1.5 KiB");
  EXPECT_EQ(FormatSize(10230), "10 KiB");
  EXPECT_EQ(FormatSize(812 << 20), "812 MiB");
  EXPECT_EQ(FormatSize(1023 << 20), "1.0 GiB");
  EXPECT_EQ(FormatSize(UINT64_MAX), "16 EiB");
}

TEST(Format, DurationsAndCounts) {
  EXPECT_EQ(FormatDuration(120), "120ms");
  EXPECT_EQ(FormatDuration(2500), "2.5s");
  EXPECT_EQ(FormatDuration(61'000), "1m1s");
  EXPECT_EQ(FormatDuration(11'520'000), "3h12m");
  EXPECT_EQ(FormatDuration(90'000'000), "1d1h");
  EXPECT_EQ(FormatCount(1, "site"), "1 site");
  EXPECT_EQ(FormatCount(1'234'567, "process"), "1,234,567 processes");
}

}  // namespace
}  // namespace heldmem::inline util
