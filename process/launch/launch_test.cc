#include <elf.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <link.h>
#include "process/launch/child.h"
#include "process/launch/preload.h"
#include "process/launch/preload_check.h"
#include "process/launch/run_folder.h"
#include "util/test_support.h"

extern "C" const ElfW(Ehdr)
    __ehdr_start;  // NOLINT(bugprone-reserved-identifier)

namespace heldmem::process {
namespace {

using ::testing::EndsWith;
using ::testing::ExitedWithCode;
using ::testing::HasSubstr;
using ::testing::KilledBySignal;

TEST(Preload, PutsOursFirstAndKeepsTheRest) {
  const std::string lib = ScratchFolder();
  mkdir((lib + "/heldmem").c_str(), 0700);
  WriteFile(lib + "/libheldmem.so", "");
  WriteFile(lib + "/heldmem/libmimalloc.so.3", "");
  const std::string ours = lib + "/libheldmem.so";
  const std::string inherited = "/old/libheldmem.so a.so:/x/libjemalloc.so.2";
  EXPECT_EQ(PreloadList(lib, "", inherited),
            ours + ":a.so:/x/libjemalloc.so.2");
  EXPECT_EQ(PreloadList(lib, "glibc", inherited), ours + ":a.so");
  EXPECT_EQ(PreloadList(lib, "mimalloc", inherited),
            ours + ":" + lib + "/heldmem/libmimalloc.so.3:a.so");
  EXPECT_THAT(ErrorOf([&] { PreloadList(lib, "jemalloc", ""); }),
              HasSubstr("libjemalloc.so.2: No such file"));
}

TEST(Preload, LinksAroundASpace) {
  const std::string folder = ScratchFolder();
  const std::string lib = folder + "/my lib";
  mkdir(lib.c_str(), 0700);
  const std::string link = LinkLibraryFolder(lib, folder);
  EXPECT_TRUE(FitsInPreload(link));
  EXPECT_EQ(RealPath(link), lib);
  EXPECT_EQ(LinkLibraryFolder(lib, folder), link);
}

// The headers of a program that names `loader`, or none.
std::string Program(std::string_view loader,
                    uint16_t machine = __ehdr_start.e_machine) {
  struct {
    Elf64_Ehdr file;
    Elf64_Phdr segment;
  } headers{};
  std::string_view(ELFMAG "\2\1\1").copy(reinterpret_cast<char*>(&headers), 7);
  headers.file.e_type = ET_EXEC;
  headers.file.e_machine = machine;
  headers.file.e_phoff = sizeof headers.file;
  headers.file.e_phentsize = sizeof headers.segment;
  headers.file.e_phnum = 1;
  headers.segment.p_type = loader.empty() ? PT_LOAD : PT_INTERP;
  headers.segment.p_offset = sizeof headers;
  headers.segment.p_filesz = loader.size();
  return std::string(reinterpret_cast<char*>(&headers), sizeof headers)
      .append(loader);
}

TEST(PreloadProblem, KnowsWhatCannotBePreloaded) {
  const std::string path = ScratchFolder() + "/app";
  const auto problem_in = [&](const std::string& bytes) {
    WriteFile(path, bytes, 0755);
    return FindPreloadProblem(path).value_or("none");
  };
  EXPECT_EQ(problem_in(Program("/lib64/ld-linux-x86-64.so.2")), "none");
  EXPECT_EQ(problem_in(Program("")), path + " is statically linked");
  EXPECT_FALSE(UsesMusl(path));
  EXPECT_EQ(problem_in(Program("/lib/ld-musl-x86_64.so.1")), "none");
  EXPECT_TRUE(UsesMusl(path));
  EXPECT_THAT(problem_in(Program("/lib/ld-linux.so.2", EM_386)),
              HasSubstr("32-bit"));
  EXPECT_EQ(problem_in("#!" + path + "\n"), "none");  // A loop.
}

TEST(PreloadProblem, FollowsScriptsAndPath) {
  const std::string folder = ScratchFolder();
  WriteFile(folder + "/tool", Program(""), 0755);
  WriteFile(folder + "/script", "#! /usr/bin/env -S A=1 tool -x\n", 0755);
  setenv("PATH", (folder + ":/bin:/usr/bin").c_str(), 1);
  EXPECT_EQ(FindPreloadProblem("script").value(),
            folder + "/tool is statically linked");
}

TEST(PrivateFolder, RefusesALinkOrAnOpenFolder) {
  const std::string temporary = ScratchFolder();
  setenv("TMPDIR", temporary.c_str(), 1);
  const std::string path = PrivateFolder();
  struct stat status{};
  ASSERT_EQ(stat(path.c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0700);
  chmod(path.c_str(), 0777);
  EXPECT_THAT(ErrorOf(PrivateFolder), EndsWith("other users may write to it"));
  rmdir(path.c_str());
  ASSERT_EQ(symlink(temporary.c_str(), path.c_str()), 0);
  EXPECT_THAT(ErrorOf(PrivateFolder), EndsWith("it is a link"));
}

TEST(RunFolder, KeepsConcurrentRunsApart) {
  const std::string path = ScratchFolder() + "/made/here";
  const RunFolder first(path);
  const RunFolder second(path);
  EXPECT_EQ(first.path(), path);
  EXPECT_EQ(FolderOf(second.path()), path);
}

// These run in a process of their own, since Child takes over its signals.
[[noreturn]] void ExitLike(const std::vector<std::string>& command,
                           int signal_to_us = 0) {
  const Child child(command);
  if (signal_to_us != 0) kill(getpid(), signal_to_us);
  const int status = child.Wait();
  const bool passed_on =
      WIFSIGNALED(status) && WTERMSIG(status) == signal_to_us;
  _exit(passed_on ? 99 : MirrorStatus(status));
}

TEST(ChildDeathTest, EndsAsTheCommandDid) {
  EXPECT_EXIT(ExitLike({"sh", "-c", "exit 7"}), ExitedWithCode(7), "");
  EXPECT_EXIT(ExitLike({"sh", "-c", "kill $$"}), KilledBySignal(SIGTERM), "");
  EXPECT_EXIT(ExitLike({"/no/such/program"}), ExitedWithCode(127), "");
  EXPECT_EXIT(ExitLike({"/"}), ExitedWithCode(126), "");
}

TEST(ChildDeathTest, PassesSignalsOn) {
  EXPECT_EXIT(ExitLike({"sleep", "30"}, SIGUSR2), ExitedWithCode(99), "");
}

TEST(ChildDeathTest, InheritsIgnoredSignals) {
  const auto with_signals_ignored = [] {
    signal(SIGCHLD, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    ExitLike({"sh", "-c", "kill -HUP $$; exit 3"});
  };
  EXPECT_EXIT(with_signals_ignored(), ExitedWithCode(3), "");
}

}  // namespace
}  // namespace heldmem::process
