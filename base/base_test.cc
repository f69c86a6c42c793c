#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash_index.h"
#include "base/kernel_copy.h"
#include "base/lines.h"
#include "base/memory_file.h"
#include "base/pages.h"
#include "base/parse.h"
#include "base/sparse_array.h"
#include "base/test_support.h"
#include "base/text.h"
#include "gtest/gtest.h"
#include "platform/cpu.h"
#include "platform/page.h"

namespace heldmem {
namespace {

template <typename T>
void ExpectParsed(std::optional<T> (*parse)(std::string_view),
                  std::type_identity_t<std::optional<T>> expected,
                  std::initializer_list<std::string_view> spellings) {
  for (const std::string_view text : spellings) {
    EXPECT_EQ(parse(text), expected) << '"' << text << '"';
  }
}

TEST(Parse, SizesAsPeopleTypeThem) {
  ExpectParsed(ParseSize, 524288,
               {"524288", "512k", "512K", "512 KiB", "512KB", "512Ki", "0.5M",
                ".5m", " 512k\n", "'512k'", "\" 512 k \"", "524288 bytes"});
  ExpectParsed(ParseSize, 1126, {"1.1k"});
  ExpectParsed(ParseSize, uint64_t{3} << 39, {"1.5T"});
  ExpectParsed(ParseSize, UINT64_MAX, {"18446744073709551615"});
}

TEST(Parse, BadSizes) {
  ExpectParsed(ParseSize, std::nullopt,
               {"", " ", "k", ".", "-1", "1e6", "0x10", "1,024", "1 2", "1kk",
                "1k2", "1.2.3", "'1k", "18446744073709551616", "16777216T"});
}

TEST(Parse, Durations) {
  ExpectParsed(ParseMillis, 5'400'000,
               {"1.5h", "1h30m", "1h 30m", "90 min", "5400", "5400S"});
  ExpectParsed(ParseMillis, 250, {"250ms", "0.25", ".25s"});
  ExpectParsed(ParseMillis, std::nullopt,
               {"", "s", "1h30", "30 1h", "-5s", "5 weeks", "1:30",
                "200000000000d200000000000d"});
}

TEST(Parse, SampleIntervals) {
  ExpectParsed(ParseSampleInterval, 0, {"all", " ALL "});
  ExpectParsed(ParseSampleInterval, 1, {"1"});
  ExpectParsed(ParseSampleInterval, kMaxSampleInterval, {"1T"});
  ExpectParsed(ParseSampleInterval, std::nullopt, {"0", "0.5", "1025G", "off"});
}

TEST(Parse, Switches) {
  ExpectParsed(ParseSwitch, true, {"1", "on", "Yes", "TRUE"});
  ExpectParsed(ParseSwitch, false, {"0", "off", "no", "False", "none"});
  ExpectParsed(ParseSwitch, std::nullopt, {"", "2", "maybe"});
}

TEST(Parse, Signals) {
  ExpectParsed(ParseSignal, SIGUSR2, {"USR2", "SIGUSR2", "sigusr2", "12"});
  ExpectParsed(ParseSignal, SIGRTMIN + 3, {"RTMIN+3", "SIGRTMAX-27", "37"});
  ExpectParsed(ParseSignal, SIGRTMAX, {"RTMAX", "RTMIN+30"});
  ExpectParsed(ParseSignal, 0, {"none", "off", "0"});
  ExpectParsed(ParseSignal, std::nullopt,
               {"", "SIG", "KILL", "9", "STOP", "SEGV", "CHLD", "32", "65",
                "RTMIN+31", "RTMAX-52", "RTMIN+", "-12"});
}

TEST(Text, FormatsEachKindOfPart) {
  EXPECT_EQ(Text<99>("a", '-', Decimal{7, 4}, ' ', Hex{0xbeef}, ' ', Decimal{0},
                     ' ', Decimal{UINT64_MAX}, ' ', Text<8>("b"))
                .view(),
            "a-0007 beef 0 18446744073709551615 b");
  EXPECT_EQ(Text<99>(Errno{ENOSPC}).view(), "No space left on device");
  EXPECT_EQ(Text<99>(Errno{999}).view(), "error 999");
}

TEST(Text, DropsWhatDoesNotFit) {
  Text<5> text("abc");
  EXPECT_FALSE(text.full());
  text.Append("def", Decimal{1});
  EXPECT_TRUE(text.full());
  EXPECT_STREQ(text.c_str(), "abcd");
  text.Truncate(9);
  EXPECT_STREQ(text.c_str(), "abcd");
  text.Truncate(1);
  EXPECT_STREQ(text.c_str(), "a");
}

TEST(Text, Splits) {
  std::string_view rest = "a,,b:c";
  for (const std::string_view field : {"a", "", "b", "c", ""}) {
    EXPECT_EQ(TakeField(rest, ",:"), field);
  }
  EXPECT_EQ(BaseName("/usr/bin/java"), "java");
  EXPECT_EQ(BaseName("java"), "java");
  EXPECT_EQ(LeadingNumber("42 7"), 42U);
}

TEST(HashIndex, FindsEveryIdThroughGrowthAndCollisions) {
  const size_t mapped = MappedBytes();
  const auto hash_of = [](uint32_t id) { return SpreadBits(id / 3); };
  HashIndex index;
  for (uint32_t id = 0; id < 9000; id += 2) {
    ASSERT_TRUE(index.Add(hash_of(id), id));
  }
  for (uint32_t id = 0; id < 9000; ++id) {
    ASSERT_EQ(index.Find(hash_of(id), [&](uint32_t at) { return at == id; }),
              id % 2 == 0 ? std::optional(id) : std::nullopt);
  }
  index.Clear();
  EXPECT_FALSE(index.Find(hash_of(0), [](uint32_t /*at*/) { return true; }));
  EXPECT_EQ(MappedBytes(), mapped);
}

TEST(HashIndex, KeepsItsContentsWhenItCannotGrow) {
  HashIndex index;
  ASSERT_TRUE(index.Add(SpreadBits(0), 0));
  uint32_t count = 1;
  {
    const NoMemory no_memory;
    while (count < 9000 && index.Add(SpreadBits(count), count)) ++count;
  }
  ASSERT_LT(count, 9000U);
  for (uint32_t id = 0; id <= count; ++id) {
    EXPECT_EQ(index.Find(SpreadBits(id), [](uint32_t /*at*/) { return true; }),
              id < count ? std::optional(id) : std::nullopt);
  }
}

TEST(StableVector, ElementsNeverMove) {
  const size_t mapped = MappedBytes();
  StableVector<uint64_t> squares;
  ASSERT_TRUE(squares.Append(0));
  const uint64_t* first = &squares[0];
  for (uint64_t i = 1; i < 20'000; ++i) ASSERT_TRUE(squares.Append(i * i));
  EXPECT_EQ(&squares[0], first);
  ASSERT_EQ(squares.size(), 20'000U);
  for (uint64_t i = 0; i < 20'000; ++i) ASSERT_EQ(squares[i], i * i);
  squares.Clear();
  EXPECT_EQ(squares.size(), 0U);
  EXPECT_EQ(MappedBytes(), mapped);
}

TEST(StableVector, RecoversFromLackOfMemory) {
  StableVector<int> numbers;
  const bool appended = (NoMemory(), numbers.Append(1));
  EXPECT_FALSE(appended);
  ASSERT_TRUE(numbers.Append(2));
  EXPECT_EQ(numbers.size(), 1U);
  EXPECT_EQ(numbers[0], 2);
}

TEST(Probe, RefusesAValueThatReachesAnUnreadablePage) {
  auto* pages = static_cast<char*>(MapPages(2 * PageSize()));
  ASSERT_EQ(mprotect(pages + PageSize(), PageSize(), PROT_NONE), 0);
  pages[PageSize() - 1] = 'x';
  using Pair = std::array<char, 2>;
  const auto* last = reinterpret_cast<const Pair*>(pages + PageSize() - 2);
  const auto* across = reinterpret_cast<const Pair*>(pages + PageSize() - 1);
  Pair copy = {};
  errno = 0;
  EXPECT_FALSE(ProbeAndRead(across, &copy));
  EXPECT_FALSE(IsReadable(0));
  EXPECT_EQ(errno, 0);
  EXPECT_TRUE(ProbeAndRead(last, &copy));
  EXPECT_EQ(copy[1], 'x');
}

TEST(Probe, GathersAroundUnreadablePages) {
  constexpr size_t kPages = 4;
  auto* pages = static_cast<char*>(MapPages(kPages * PageSize()));
  std::array<iovec, kPages> pieces;
  for (size_t i = 0; i < kPages; ++i) {
    pieces[i] = {memset(pages + i * PageSize(), 'x', 2), 2};
  }
  for (unsigned readable = 0; readable < 1 << kPages; ++readable) {
    std::string expected;
    for (size_t i = 0; i < kPages; ++i) {
      const bool can = (readable >> i & 1) != 0;
      ASSERT_EQ(
          mprotect(pieces[i].iov_base, PageSize(), can ? PROT_READ : PROT_NONE),
          0);
      expected.append(2, can ? 'x' : '\0');
    }
    std::string copy(2 * kPages + 1, '?');
    GatherThroughKernel(pieces, copy.data());
    EXPECT_EQ(copy, expected + '?') << readable;
  }
}

TEST(SparseArray, AgreesWithAPlainMap) {
  SparseArray<uint64_t, 4> array;
  std::map<uint64_t, uint64_t> plain;
  std::minstd_rand random(1);
  for (int i = 0; i < 20'000; ++i) {
    const uint64_t cluster = random() % 64;
    const uint64_t index = cluster << 58 | random() % 500;
    ASSERT_EQ(++*array.Make(index), ++plain[index]);
  }
  for (const auto& [index, count] : plain) ASSERT_EQ(*array.Find(index), count);
  uint64_t total = 0;
  array.ForEach([&](uint64_t count) { total += count; });
  EXPECT_EQ(total, 20'000U);
  EXPECT_EQ(array.Find(512), nullptr);
  array.Clear();
  EXPECT_EQ(array.Find(plain.begin()->first), nullptr);
}

TEST(SparseArray, MakesNothingWithoutMemory) {
  SparseArray<uint64_t, 4> array;
  const uint64_t* made = (NoMemory(), array.Make(UINT64_MAX));
  EXPECT_EQ(made, nullptr);
  EXPECT_EQ(array.Find(UINT64_MAX), nullptr);
  EXPECT_EQ(*array.Make(UINT64_MAX), 0U);
}

using Lines = std::vector<std::string>;

Lines LinesOf(const File& file) {
  Lines lines;
  ForEachLine(file, [&](std::string_view line) { lines.emplace_back(line); });
  return lines;
}

TEST(ForEachLine, KeepsEmptyLinesAndAnUnendedOne) {
  EXPECT_EQ(LinesOf(FileHolding("a\n\nb")), Lines({"a", "", "b"}));
  EXPECT_EQ(LinesOf(FileHolding("a\n")), Lines({"a"}));
  EXPECT_EQ(LinesOf(FileHolding("")), Lines());
  EXPECT_EQ(LinesOf(File()), Lines());
}

TEST(ForEachLine, JoinsLinesAcrossReadsAndCutsLongOnes) {
  constexpr size_t kSizes[] = {0, 1, 700, 8190, 8191, 8192, 8193, 16384, 20000};
  std::minstd_rand random(1);
  std::string text;
  Lines expected;
  for (int i = 0; i < 200; ++i) {
    const std::string line(kSizes[random() % std::size(kSizes)],
                           static_cast<char>('a' + i % 26));
    text += line + '\n';
    expected.push_back(line.substr(0, 8192));
  }
  EXPECT_TRUE(LinesOf(FileHolding(text)) == expected);
}

}  // namespace
}  // namespace heldmem
