#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#include <cmath>
#include <random>

#include "reports/snapshot/encoder.h"
#include "reports/snapshot/fixtures.h"
#include "reports/snapshot/folder.h"
#include "reports/snapshot/gzip.h"
#include "reports/snapshot/merger.h"
#include "reports/snapshot/reader.h"
#include "util/test_support.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace heldmem::reports {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr size_t kVersionFieldBytes = 4;

Snapshot Example() {
  Snapshot snapshot = EmptySnapshot();
  snapshot.sampling = {4096, 1, 2, 3, 4, 5};
  snapshot.process.jvm = Jvm::kHotspot;
  snapshot.allocator.settings = {"MALLOC_ARENA_MAX=2"};
  snapshot.mappings[0].load_bias = 0x5500'0000'0000;
  Stack& stack =
      AddStack(snapshot,
               {"_ZNSt6vectorIiSaIiEE9push_backEOi", "f@a.c:7", "libz.so+0x12"},
               uint64_t{5} << 32);
  stack.held.variance = 1e12;
  stack.cohorts = {{1000, 4096, 1}, {50, 8192, 2}};
  AddStack(snapshot, {"g\xff", "[truncated]"}, 100);
  AddStack(
      snapshot,
      {"libjvm.so!os::malloc", "java!a.B.c@B.java:3", "perf!JS:*f /x.js:3:20",
       "perf!py::g:/y.py", "[generated code]", "[thread VM Thread]"},
      200);
  return snapshot;
}

std::string Encode(const Snapshot& snapshot) {
  return EncodeSnapshot(snapshot, View::kHeld);
}

std::string CauseFor(std::string_view bytes) {
  return ErrorOf([&] { DecodeSnapshot(bytes); });
}

TEST(Reader, ReadsWhatWasEncodedZippedOrNot) {
  const Snapshot original = Example();
  const std::string plain = Encode(original);
  for (const std::string& bytes :
       {plain, Gzip(plain), Gzip(plain.substr(0, 9)) + Gzip(plain.substr(9))}) {
    const Snapshot read = DecodeSnapshot(bytes);
    EXPECT_EQ(read.stacks, original.stacks);
    EXPECT_EQ(read.process, original.process);
    EXPECT_EQ(read.allocator, original.allocator);
    EXPECT_EQ(read.sampling, original.sampling);
    EXPECT_EQ(read.mappings[0].load_bias, 0x5500'0000'0000);
    const Line& line = read.locations[1].lines.at(0);
    EXPECT_EQ(read.strings[line.name], "f");
    EXPECT_EQ(read.strings[line.file], "a.c");
    EXPECT_EQ(line.number, 7);
    EXPECT_EQ(read.locations[2].kind, FrameKind::kStripped);
    EXPECT_EQ(read.locations[2].mapping, 1);
    EXPECT_EQ(read.locations[4].mapping, std::nullopt);
    EXPECT_EQ(read.locations[6].kind, FrameKind::kJava);
    EXPECT_EQ(read.locations[10].kind, FrameKind::kThread);
  }
}

TEST(Reader, CollapsesRunsOfUnnamedGeneratedFrames) {
  const std::string unnamed = "[generated code]";
  Snapshot snapshot = EmptySnapshot();
  AddStack(
      snapshot,
      {"f", unnamed, unnamed, unnamed, "perf!g", "perf!g", unnamed, unnamed},
      1);
  EXPECT_THAT(DecodeSnapshot(Encode(snapshot)).stacks[0].locations,
              ElementsAre(0, 1, 4, 5, 6));
}

TEST(Reader, NoticesACutAtAnyByte) {
  const std::string plain = Encode(Example());
  for (const std::string& bytes : {plain, Gzip(plain)}) {
    for (size_t size = kVersionFieldBytes; size < bytes.size(); ++size) {
      ASSERT_THAT(CauseFor(bytes.substr(0, size)), HasSubstr("cut short"))
          << size;
    }
  }
}

TEST(Reader, SaysWhatIsWrongWithAFile) {
  const std::string plain = Encode(Example());
  EXPECT_EQ(CauseFor(""), "the file is empty");
  EXPECT_EQ(CauseFor("#!/bin/sh\n"), "not a heldmem snapshot");
  EXPECT_THAT(CauseFor(Gzip(plain.substr(kVersionFieldBytes))),
              HasSubstr("pprof profile from another tool"));
  EXPECT_THAT(CauseFor("\xc0\xb5\x03\x02 any layout"),
              HasSubstr("newer format (version 2;"));
  std::string flipped = Gzip(plain);
  flipped[flipped.size() - 6] ^= 1;
  EXPECT_THAT(CauseFor(flipped), HasSubstr("corrupt gzip data"));
}

TEST(Reader, RefusesBadReferencesAndFigures) {
  const auto cause_after = [](void (*damage)(Snapshot&)) {
    Snapshot snapshot = Example();
    damage(snapshot);
    return CauseFor(Encode(snapshot));
  };
  EXPECT_EQ(cause_after([](Snapshot& s) { s.locations[0].mapping = 8; }),
            "corrupt snapshot: mapping 9 does not exist");
  EXPECT_EQ(cause_after([](Snapshot& s) { s.mappings[0].path = 999; }),
            "corrupt snapshot: string 999 does not exist");
  EXPECT_EQ(cause_after([](Snapshot& s) { s.stacks[0].locations[0] = 70; }),
            "corrupt snapshot: location 71 does not exist");
  EXPECT_THAT(cause_after([](Snapshot& s) { s.locations[0].lines.clear(); }),
              HasSubstr("no function"));
  EXPECT_THAT(cause_after([](Snapshot& s) { s.stacks[0].held.bytes = -1; }),
              HasSubstr("out of range"));
  EXPECT_THAT(cause_after([](Snapshot& s) { s.stacks[0].held.variance = NAN; }),
              HasSubstr("out of range"));
  EXPECT_THAT(cause_after([](Snapshot& s) {
                s.stacks[0].locations.assign(kMaxStackDepth + 1, 0);
              }),
              HasSubstr("deeper than the limit of 16,384 frames"));
}

TEST(Reader, AppliesTheRulesOfTheSchema) {
  Snapshot snapshot = Example();
  snapshot.process.reason = "from-the-future";
  snapshot.process.jvm = static_cast<Jvm>(99);
  snapshot.process.limit_bytes = UINT64_MAX;
  snapshot.cgroup = {.limit = UINT64_MAX, .kernel = 0};
  const Snapshot read = DecodeSnapshot(Encode(snapshot));
  EXPECT_EQ(read.process.reason, "from-the-future");
  EXPECT_EQ(ReasonOf(read.process), std::nullopt);
  EXPECT_EQ(read.process.jvm, Jvm::kOtherJvm);
  EXPECT_EQ(read.cgroup, snapshot.cgroup);
  EXPECT_EQ(read.ledger, std::nullopt);

  snapshot.holdings = {{.sample = snapshot.stacks.size()}};
  EXPECT_THAT(CauseFor(Encode(snapshot)), HasSubstr("stack does not exist"));
  snapshot.timeline = {{.uptime_millis = uint64_t{1} << 60}};
  EXPECT_THAT(CauseFor(Encode(snapshot)), HasSubstr("a time in its timeline"));
  snapshot.ledger = {.total = 1};
  EXPECT_THAT(CauseFor(Encode(snapshot)), HasSubstr("do not add up"));
  snapshot.allocator.arenas = {{.free = uint64_t{1} << 62}, {.in_use = 1}};
  EXPECT_EQ(CauseFor(Encode(snapshot)),
            "corrupt snapshot: the allocator's figures are out of range");
  snapshot.allocator.arenas[0].free_by_size.resize(64);
  EXPECT_EQ(CauseFor(Encode(snapshot)), "over the limit of 63 size classes");
}

TEST(Merger, SumsFiguresByTheRulesOfTheSchema) {
  Snapshot first = Example(), second = Example();
  first.ledger = {.total = 1, .reclaimable = 1, .huge_page_mode = "never"};
  second.ledger = {.total = 2, .residency_is_estimate = true};
  first.cgroup = second.cgroup = Cgroup();
  second.process.program = "other";
  second.sampling.interval = 8192;
  second.allocator.settings = {};
  Merger merger;
  merger.Add(first);
  merger.Add(second);
  merger.FinishSum();
  const Snapshot& sum = merger.merged();
  EXPECT_EQ(sum.ledger, (Ledger{.total = 3,
                                .huge_page_mode = "never",
                                .residency_is_estimate = true}));
  EXPECT_EQ(sum.sampling, (SamplingInfo{8192, 2, 4, 6, 8, 10}));
  EXPECT_EQ(sum.allocator, (AllocatorInfo{"glibc", "2.36"}));
  EXPECT_EQ(sum.process.program, "various programs");
  EXPECT_EQ(sum.process.pid, 0);
  EXPECT_EQ(sum.cgroup, std::nullopt);
}

TEST(Gzip, StopsInflatingAtTheLimit) {
  const std::string zipped = Gzip(std::string(1 << 20, '\0'));
  EXPECT_EQ(Gunzip(zipped, 1 << 20).size(), 1 << 20);
  EXPECT_EQ(ErrorOf([&] { Gunzip(zipped, (1 << 20) - 1); }),
            "inflates past the limit of 1.0 MiB");
}

TEST(Reader, NamesTheFileAndDoesNotOpenOddOnes) {
  const std::string folder = ScratchFolder();
  const std::string path = folder + "/x";
  const auto cause = [&] { return ErrorOf([&] { ReadSnapshot(path); }); };
  EXPECT_EQ(cause(), path + ": No such file or directory");
  WriteFile(path, "");
  EXPECT_EQ(cause(), path + ": the file is empty");
  ASSERT_EQ(truncate(path.c_str(), kMaxSnapshotBytes + 1), 0);
  EXPECT_THAT(cause(), HasSubstr("larger than the limit of 256 MiB"));
  unlink(path.c_str());
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  EXPECT_EQ(cause(), path + ": not a regular file");
  EXPECT_EQ(ErrorOf([&] { ReadSnapshot(folder); }),
            folder + ": Is a directory");
}

// The fuzzer's entry point aborts when one of its properties fails.
TEST(Reader, SurvivesRandomDamage) {
  const std::string plain = Encode(Example());
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = plain;
    for (int i = 0; i <= round % 3; ++i) {
      bytes[random() % bytes.size()] = static_cast<char>(random());
    }
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(bytes.data()),
                           bytes.size());
    accepted += CauseFor(bytes) == "no error";
  }
  EXPECT_GT(accepted, 300) << "too few inputs reach the renderers";
}

TEST(Folder, OrdersProcessesByTimeAndTheirFilesBySequence) {
  const std::string folder = ScratchFolder() + "/";
  const auto add = [&](const std::string& name, time_t time) {
    WriteFile(folder + name, "");
    const utimbuf times = {time, time};
    utime((folder + name).c_str(), &times);
  };
  add("my-app-1-500-9-periodic.pb.gz", 30);  // Copied last.
  add("my-app-1-500-10-exit.pb.gz", 20);
  add("my-app-1-900-1-signal.pb.gz", 40);
  add("renamed.pb", 10);
  add("notes.txt", 50);
  const std::vector<Series> all = ListSeries(folder);
  ASSERT_EQ(all.size(), 3);
  EXPECT_THAT(all[0].paths,
              ElementsAre(folder + "my-app-1-900-1-signal.pb.gz"));
  EXPECT_THAT(all[1].paths,
              ElementsAre(folder + "my-app-1-500-10-exit.pb.gz",
                          folder + "my-app-1-500-9-periodic.pb.gz"));
  EXPECT_EQ(all[1].pid, 1);
  EXPECT_THAT(all[2].paths, ElementsAre(folder + "renamed.pb"));
  EXPECT_EQ(all[2].pid, 0);
}

TEST(Folder, LooksOneLevelDownOnlyIfItHasNoSnapshots) {
  const std::string folder = ScratchFolder() + "/";
  for (const std::string pod : {"a", "b"}) {
    mkdir((folder + pod).c_str(), 0700);
    WriteFile(folder + pod + "/app-1-500-1-exit.pb.gz", "");
  }
  EXPECT_EQ(ListSeries(folder).size(), 0);
  EXPECT_EQ(FindSeries(folder).size(), 2);
  WriteFile(folder + "own.pb.gz", "");
  EXPECT_EQ(FindSeries(folder).size(), 1);
}

TEST(Folding, KeepsTotalsTheLargestStacksAndWhatRefersToThem) {
  Snapshot snapshot = EmptySnapshot();
  const std::vector<uint32_t> shared =
      AddStack(snapshot, {"site0", "site1", "site2", "between"}, 0).locations;
  snapshot.stacks.clear();
  const auto add = [&](int site, int caller, uint64_t bytes) {
    Stack& stack =
        AddStack(snapshot, {"caller" + std::to_string(caller)}, bytes);
    stack.locations.insert(stack.locations.begin(), 20, shared.back());
    stack.locations.front() = shared[site];
    stack.cohorts = {{5, bytes, 1}};
  };
  for (int i = 0; i < 100; ++i) add(i % 3, i, 10);
  add(0, 100, 5000);
  snapshot.holdings.emplace_back().sample = 50;
  const std::string bytes = EncodeSnapshot(snapshot, View::kHeld);
  EXPECT_EQ(DecodeSnapshot(bytes, 101).stacks.size(), 101);

  const Snapshot folded = DecodeSnapshot(bytes, 20);
  const auto outermost = [&](const Stack& stack) {
    return folded
        .strings[folded.locations[stack.locations.back()].lines[0].name];
  };
  ASSERT_EQ(folded.stacks.size(), 5);
  EXPECT_EQ(folded.folded.stacks, 99);
  EXPECT_EQ(folded.folded.depth, 16);
  EXPECT_EQ(TotalOf(folded, View::kHeld), TotalOf(snapshot, View::kHeld));
  EXPECT_EQ(outermost(folded.stacks[0]), "[truncated]");
  EXPECT_EQ(folded.stacks[0].cohorts.size(), 34);
  EXPECT_EQ(outermost(folded.stacks.back()), "caller100");
  EXPECT_EQ(outermost(folded.stacks[folded.holdings[0].sample.value()]),
            "caller50");
}

}  // namespace
}  // namespace heldmem::reports
