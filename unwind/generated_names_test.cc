// The names of code that no module holds: perf maps and Java methods.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory_file.h"
#include "gtest/gtest.h"
#include "unwind/java/method_name.h"
#include "unwind/perf_map.h"
#include "unwind/runtime_frames.h"

namespace heldmem {
namespace {

using Names = std::vector<std::string>;

TEST(PerfMap, ParsesEachDialect) {
  for (const std::string_view line :
       {"7f7d1ab53940 3a35 a b", "00007F7D1AB53940 3A35 a b",
        "0x00007f7d1ab53940 0x0000000000003a35 a b",
        " 0X7f7d1ab53940\t3a35  a b \r", "\uFEFF7f7d1ab53940 3a35 a b"}) {
    const std::optional<PerfMapEntry> entry = ParsePerfMapLine(line);
    ASSERT_TRUE(entry) << line;
    EXPECT_EQ(entry->start, 0x7f7d1ab53940U);
    EXPECT_EQ(entry->size, 0x3a35U);
    EXPECT_EQ(entry->name, "a b");
  }
}

TEST(PerfMap, RefusesOtherLines) {
  for (const std::string_view line :
       {"", "\r", "10", "10 8", "10 8 \r", "0x 8 a", "10 8g a", "-10 8 a",
        "10000000000000000 8 a"}) {
    EXPECT_FALSE(ParsePerfMapLine(line)) << line;
  }
}

Names NamesOf(const File& map, const std::vector<uint64_t>& addresses) {
  struct Sink final : NameSink {
    void OnName(FrameId frame, std::string_view name) override {
      names[frame] = name;
    }
    Names names;
  } sink;
  sink.names.resize(addresses.size(), "not told");
  std::vector<SymbolQuery> queries(addresses.size());
  for (uint32_t i = 0; i < queries.size(); ++i) {
    queries[i] = {.address = addresses[i], .tag = i};
  }
  NameFromPerfMap(map, queries, sink);
  return sink.names;
}

TEST(PerfMap, TheLastWholeEntryThatHoldsAnAddressNamesIt) {
  const File map = FileHolding(
      "100 100 old\n140 10 new\r\n140 0 empty\n"
      "ffffffffffffff00 200 top\n100 100 half-wri");
  EXPECT_EQ(NamesOf(map, {0x200, 0x1ff, 0x150, 0x14f, 0x140, 0x100, 0xff}),
            Names({"", "old", "old", "new", "new", "old", ""}));
  EXPECT_EQ(NamesOf(File(), {0x100}), Names({""}));
}

TEST(PerfMap, ReadsLinesAcrossBuffersAndSkipsHugeOnes) {
  // What follows 32 KiB of one line looks like an entry, and is not.
  std::string text = "1 1 kept\n" + std::string(32 << 10, '#') + "1 1 no\n";
  std::vector<uint64_t> addresses = {1};
  Names expected = {"kept"};
  for (uint64_t address = 2; address < 6000; ++address) {
    addresses.push_back(address);
    expected.push_back("method " + std::to_string(address));
    text += Text<64>(Hex{address}, " 1 ", expected.back(), '\n').view();
  }
  EXPECT_EQ(NamesOf(FileHolding(text), addresses), expected);
}

std::string Method(std::string_view class_name, bool without_numbers = false) {
  return std::string(JavaMethodName(class_name, "m2", without_numbers).view());
}

TEST(JavaMethodName, ReadsAsInSource) {
  EXPECT_EQ(Method("java/util/zip/Inflater"), "java.util.zip.Inflater.m2");
  EXPECT_EQ(Method("Leaks$1"), "Leaks$1.m2");
  EXPECT_EQ(Method("café/Größe"), "café.Größe.m2");
}

TEST(JavaMethodName, LeavesOutTheAddressOfAHiddenClass) {
  EXPECT_EQ(Method("a/B$$Lambda$7/1831932724"), "a.B$$Lambda$7.m2");
  EXPECT_EQ(Method("a/B$$Lambda$7/0x0000000840060840"), "a.B$$Lambda$7.m2");
  EXPECT_EQ(Method("a/B$$Lambda+0x00007f2c5c000a00"), "a.B$$Lambda.m2");
}

TEST(JavaMethodName, AFamilyLosesOnlyTheNumbersOfItsClass) {
  EXPECT_EQ(Method("jdk/proxy2/$Proxy17$3", true), "jdk.proxy2.$Proxy#$#.m2");
  EXPECT_EQ(Method("a/B$$CGLIB$$fa39c1be", true), "a.B$$CGLIB$$#.m2");
  EXPECT_EQ(Method("Script_d81d4fae-7dec-11d0-a765-00a0c91e6bf6", true),
            "Script_#.m2");
  EXPECT_EQ(Method("Generated0000001", true), "Generated#.m2");
  EXPECT_EQ(Method("Facade$Code2", true), "Facade$Code#.m2");
}

TEST(JavaMethodName, AHugeClassNameDoesNotPushTheMethodOut) {
  const std::string name = Method(std::string(65'000, 'x'));
  EXPECT_TRUE(name.starts_with("xxx"));
  EXPECT_TRUE(name.ends_with(".m2"));
}

TEST(RuntimeFrames, SitesThatReadTheSameShareAnId) {
  RuntimeFrames frames;
  EXPECT_FALSE(frames.Find({"A.run", "A.java", 7}));
  const FrameId id = frames.FrameFor({"A.run", "A.java", 7}).value();
  EXPECT_EQ(frames.FrameFor({"A.run", "A.java", 7}), id);
  EXPECT_EQ(frames.Find({"A.run", "A.java", 7}), id);
  EXPECT_NE(frames.FrameFor({"A.run", "A.java", 0}).value(), id);
  EXPECT_NE(frames.FrameFor({"A.run", "B.java", 7}).value(), id);
  EXPECT_EQ(frames.frames().size(), 3U);
}

}  // namespace
}  // namespace heldmem
