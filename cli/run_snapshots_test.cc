#include "cli/run_snapshots.h"
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>
#include "reports/snapshot/encoder.h"
#include "reports/snapshot/fixtures.h"
#include "util/clock.h"
#include "util/test_support.h"

namespace heldmem::cli {
namespace {

using ::testing::ElementsAre;

TEST(RunSnapshots, AreTheLastSnapshotOfEachProcessOfTheRun) {
  const std::string path = ScratchFolder();
  const auto write = [&](const std::string& program, uint32_t pid, int sequence,
                         const std::string& reason, uint64_t bytes,
                         int64_t age_millis = 0) {
    reports::Snapshot snapshot = reports::EmptySnapshot();
    snapshot.process.program = program;
    snapshot.process.pid = pid;
    snapshot.process.reason = reason;
    snapshot.process.start_millis = NowMillis(CLOCK_REALTIME) - age_millis;
    reports::AddStack(snapshot, {"f"}, bytes);
    WriteFile(path + "/" + program + "-" + std::to_string(pid) + "-1-" +
                  std::to_string(sequence) + "-" + reason + ".pb.gz",
              reports::EncodeSnapshot(snapshot, reports::View::kHeld));
  };
  write("earlier", 7, 1, "exit", 900);
  const process::RunFolder folder(path);
  write("driver", 7, 1, "periodic", 800);
  write("driver", 7, 2, "exit", 10);
  write("worker", 8, 1, "exit", 50);
  write("older", 9, 1, "exit", 700, 60'000);
  write("running", getpid(), 1, "periodic", 600);
  WriteFile(path + "/worker-8-1-2-exit.pb.gz", "damaged");

  const RunSnapshots found = CollectSnapshots(folder, 7);
  std::vector<std::string_view> names;
  names.reserve(found.processes.size());
  for (const LastSnapshot& last : found.processes) {
    names.push_back(BaseName(last.path));
  }
  EXPECT_THAT(
      names, ElementsAre("worker-8-1-1-exit.pb.gz", "driver-7-1-2-exit.pb.gz"));
  EXPECT_EQ(found.errors.size(), 1);
}

}  // namespace

}  // namespace heldmem::cli
