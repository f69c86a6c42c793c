#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "allocator/snapshot/disk_budget.h"
#include "allocator/snapshot/proto.h"
#include "gtest/gtest.h"

namespace heldmem {
namespace {

using namespace std::string_view_literals;

TEST(Proto, EncodesEachWireType) {
  char buffer[99];
  ProtoWriter proto(buffer);
  proto.Number(1, 150);
  proto.Number(2, 0);
  proto.PresentNumber(2, 0);
  proto.Bytes(3, "hi");
  proto.Double(4, 0);
  proto.Double(4, 1);
  proto.Number(7000, UINT64_MAX);
  EXPECT_EQ(proto.view(),
            "\x08\x96\x01"
            "\x10\x00"
            "\x1a\x02hi"
            "\x21\0\0\0\0\0\0\xf0\x3f"
            "\xc0\xb5\x03\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"sv);
}

TEST(Proto, PutsTheLengthBeforeANestedMessage) {
  char buffer[999];
  ProtoWriter proto(buffer);
  const std::string text(200, 'x');
  proto.Nested(1, [&] {
    proto.Nested(2, [] {});
    proto.Nested(3, [&] { proto.Bytes(4, text); });
  });
  EXPECT_EQ(
      proto.view(),
      std::string("\x0a\xd0\x01\x12\x00\x1a\xcb\x01\x22\xc8\x01"sv) + text);
}

TEST(Proto, IsWholeOrSaysThatItOverflowed) {
  for (size_t size = 0; size < 40; ++size) {
    std::vector<char> buffer(size);
    ProtoWriter proto(buffer);
    proto.Nested(1, [&] { proto.Bytes(2, "some twelve!"); });
    EXPECT_LE(proto.view().size(), size);
    EXPECT_EQ(proto.overflowed(),
              proto.view() != "\x0a\x0e\x12\x0csome twelve!")
        << size;
  }
}

TEST(DiskBudget, ParsesNames) {
  const auto name = ParseSnapshotName("redis-server-7-1700-0042-signal.pb.gz");
  ASSERT_TRUE(name);
  EXPECT_EQ(name->program, "redis-server");
  EXPECT_EQ(name->pid, 7U);
  EXPECT_EQ(name->start, 1700U);
  EXPECT_EQ(name->sequence, 42U);
  EXPECT_EQ(name->reason, schema::Reason::kSignal);
  for (const char* other :
       {"", ".pb.gz", "a-1-2-3-exit.pb", "a-1-2-exit.pb.gz", "1-2-3-exit.pb.gz",
        "a-1-2x-3-exit.pb.gz", "a-1--3-exit.pb.gz"}) {
    EXPECT_FALSE(ParseSnapshotName(other)) << other;
  }
}

void Resample(std::vector<KeptFile>& files, uint64_t budget) {
  ChooseFilesToDelete(files, budget);
  std::erase_if(files, [](const KeptFile& file) { return file.to_delete; });
}

TEST(DiskBudget, KeepsRecentHistoryDenseAndOldHistorySparse) {
  constexpr uint64_t kLast = 2000;
  std::vector<KeptFile> files;
  for (uint64_t sequence = 1; sequence <= kLast; ++sequence) {
    files.push_back({.pid = 1,
                     .start = 1,
                     .sequence = sequence,
                     .bytes = 10,
                     .resident_bytes = sequence});
    Resample(files, 300);
    ASSERT_EQ(files.size(), std::min<size_t>(sequence, 30));
  }
  std::ranges::sort(files, {}, &KeptFile::sequence);
  EXPECT_EQ(files.front().sequence, 1U);
  EXPECT_EQ(files.back().sequence, kLast);
  for (size_t i = 1; i < files.size(); ++i) {
    const uint64_t age = kLast - files[i].sequence;
    EXPECT_LE(files[i].sequence - files[i - 1].sequence, age + 1);
  }
}

TEST(DiskBudget, KeepsPeaksAndTheEndsOfTheLatestHundredRuns) {
  std::vector<KeptFile> files;
  for (uint64_t run = 1; run <= 102; ++run) {
    for (uint64_t sequence = 1; sequence <= 9; ++sequence) {
      files.push_back({.pid = 1,
                       .start = run,
                       .sequence = sequence,
                       .bytes = 10,
                       .resident_bytes = sequence == 3,
                       .held_bytes = sequence == 6});
    }
    Resample(files, 0);
  }
  std::set<uint64_t> runs, sequences;
  for (const KeptFile& file : files) {
    runs.insert(file.start);
    sequences.insert(file.sequence);
  }
  EXPECT_EQ(files.size(), 400U);
  EXPECT_EQ(*runs.begin(), 3U);
  EXPECT_EQ(sequences, std::set<uint64_t>({1, 3, 6, 9}));
}

TEST(DiskBudget, DeletesOnlyThisProgramsAutomaticSnapshots) {
  const std::filesystem::path folder = testing::TempDir() + "/budget";
  std::filesystem::create_directory(folder);
  std::set<std::string> kept = {"app-1-5-0001-periodic.pb.gz",
                                "app-1-5-0003-signal.pb.gz",
                                "app-1-5-0005-periodic.pb.gz",
                                "app-2-4-0001-periodic.pb.gz",
                                "app-2-4-0009-periodic.pb.gz",
                                "web-1-5-0001-periodic.pb.gz",
                                "web-1-5-0002-periodic.pb.gz",
                                "web-1-5-0003-periodic.pb.gz",
                                "notes.txt"};
  const std::string stamped = std::string(12, ' ') + std::string("HM\x10\0"sv);
  for (const std::string& name : kept) std::ofstream(folder / name) << stamped;
  std::ofstream(folder / *kept.insert("app-2-4-0002-periodic.pb.gz").first)
      << "foreign";
  for (const char* name :
       {"app-1-5-0002-periodic.pb.gz", "app-1-5-0004-periodic.pb.gz",
        "app-2-4-0005-limit.pb.gz"}) {
    std::ofstream(folder / name) << stamped;
  }
  PruneSnapshots(File::Open(folder.c_str()), "app-1-5-0005-periodic.pb.gz", 16);
  std::set<std::string> left;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    left.insert(entry.path().filename());
  }
  EXPECT_EQ(left, kept);
}

}  // namespace
}  // namespace heldmem
