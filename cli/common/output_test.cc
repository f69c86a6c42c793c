#include "cli/common/output.h"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/test_support.h"

namespace heldmem::cli {
namespace {

void WriteReport(const std::string& path, std::string_view text) {
  Output output(path);
  output.Write(text);
  output.Finish();
}

TEST(Output, LeavesTheOldFileUnlessFinished) {
  const std::string folder = ScratchFolder();
  WriteFile(folder + "/out", "old");
  Output(folder + "/out").Write(std::string(1 << 20, 'x'));
  EXPECT_EQ(ReadFile(folder + "/out"), "old");
  EXPECT_EQ(ListFolder(folder).size(), 1);
}

TEST(Output, ReplacesAFileThroughALinkAndKeepsItsMode) {
  const std::string folder = ScratchFolder();
  WriteFile(folder + "/out", "old and longer", 0600);
  ASSERT_EQ(symlink("out", (folder + "/link").c_str()), 0);
  WriteReport(folder + "/link", "new");
  EXPECT_EQ(ReadFile(folder + "/out"), "new");
  struct stat status{};
  ASSERT_EQ(stat((folder + "/out").c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0600);
}

TEST(Output, ReportsFailures) {
  EXPECT_EQ(ErrorOf([] { WriteReport("/dev/full", "x"); }),
            "cannot write /dev/full: No space left on device");
  const std::string path = ScratchFolder() + "/missing/out";
  EXPECT_EQ(ErrorOf([&] { WriteReport(path, "x"); }),
            "cannot write " + path + ": No such file or directory");
}

}  // namespace
}  // namespace heldmem::cli
