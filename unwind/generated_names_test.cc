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

std::string Method(std::string_view signature, bool without_numbers = false) {
  return std::string(JavaMethodName(signature, "m2", without_numbers).view());
}

TEST(JavaMethodName, ReadsAsInSource) {
  EXPECT_EQ(Method("Ljava/util/zip/Inflater;"), "java.util.zip.Inflater.m2");
  EXPECT_EQ(Method("LLeaks$1;"), "Leaks$1.m2");
  EXPECT_EQ(Method("Lcafé/Größe;"), "café.Größe.m2");
}

TEST(JavaMethodName, LeavesOutTheAddressOfAHiddenClass) {
  EXPECT_EQ(Method("La/B$$Lambda$7/1831932724;"), "a.B$$Lambda$7.m2");
  EXPECT_EQ(Method("La/B$$Lambda$7/0x0000000840060840;"), "a.B$$Lambda$7.m2");
  EXPECT_EQ(Method("La/B$$Lambda.0x00007f2c5c000a00;"), "a.B$$Lambda.m2");
}

TEST(JavaMethodName, AFamilyLosesOnlyTheNumbersOfItsClass) {
  EXPECT_EQ(Method("Ljdk/proxy2/$Proxy17$3;", true), "jdk.proxy2.$Proxy#$#.m2");
}

TEST(JavaMethodName, AHugeClassNameDoesNotPushTheMethodOut) {
  const std::string name = Method("L" + std::string(65'000, 'x') + ";");
  EXPECT_TRUE(name.starts_with("xxx"));
  EXPECT_TRUE(name.ends_with(".m2"));
}

TEST(RuntimeFrames, SitesThatReadTheSameShareAnId) {
  RuntimeFrames frames;
  const int64_t methods[2] = {};
  const BytecodeSite first(&methods[0], 65'535), reloaded(&methods[1], 65'535),
      entry(&methods[0], -3);
  EXPECT_EQ(first.method(), &methods[0]);
  EXPECT_EQ(first.index(), 65'535);
  EXPECT_FALSE(frames.Find(first));
  frames.Define(first, {"A.run", "A.java", 7});
  frames.Define(reloaded, {"A.run", "A.java", 7});
  frames.Define(entry, {"A.run", "A.java", 0});
  EXPECT_EQ(frames.Find(first).value(), frames.Find(reloaded));
  EXPECT_NE(frames.Find(first), frames.Find(entry).value());
  EXPECT_EQ(frames.frames().size(), 2U);
}

TEST(RuntimeFrames, AReservedFrameGetsItsNameLater) {
  RuntimeFrames frames;
  const BytecodeSite site(&frames, 1);
  const FrameId id = frames.Reserve(site);
  EXPECT_EQ(frames.Reserve(site), id);
  const RuntimeFrame& frame = frames.frames()[id - kFirstRuntimeFrame];
  EXPECT_EQ(frame.name, nullptr);
  frames.NameLater(id - kFirstRuntimeFrame, {"A.run", "A.java", 7});
  EXPECT_STREQ(frame.name, "A.run");
  EXPECT_EQ(frame.line, 7U);
}

}  // namespace
}  // namespace heldmem
