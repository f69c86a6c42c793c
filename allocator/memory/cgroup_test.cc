#include "allocator/memory/cgroup.h"

#include <filesystem>
#include <fstream>
#include <string>

#include "allocator/memory/pressure.h"
#include "gtest/gtest.h"

namespace heldmem {
namespace {

constexpr char kStat1[] =
    "cache 1\nrss 2\nhierarchical_memory_limit 9223372036854771712\n"
    "total_cache 500\ntotal_rss 300\ntotal_rss_huge 7\ntotal_shmem 100\n";
constexpr char kStat2[] =
    "anon 300\nfile 500\nkernel 50\nkernel_stack 5\npagetables 10\nsock 8\n"
    "shmem 100\nfile_mapped 9\nslab_reclaimable 20\nslab 30\n";
constexpr char kNoLimit1[] = "9223372036854771712";

// Stands in for /proc/self and /sys/fs/cgroup.
class CgroupTest : public testing::Test {
 protected:
  ~CgroupTest() override { std::filesystem::remove_all(root_); }

  void Put(const std::string& name, const std::string& text) {
    const std::filesystem::path path = root_ + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }

  std::string Mount(int version, const std::string& from,
                    const std::string& at = "cg") {
    return "40 36 0:36 " + from + " " + root_ + "/" + at +
           " ro,relatime shared:9 master:2 - " +
           (version == 1 ? "cgroup cgroup rw,memory\n" : "cgroup2 cgroup rw\n");
  }

  void Join(int version, const std::string& group, const std::string& from) {
    Put("cgroup", version == 1 ? "5:cpu,cpuacct:/other\n4:memory:" + group +
                                     "\n0::/unified\n"
                               : "0::" + group + "\n");
    Put("mountinfo", "20 1 8:1 / / rw - ext4 /dev/sda rw\n" +
                         Mount(version, from) +
                         "41 36 0:37 / /cpu rw - cgroup cgroup rw,cpu\n");
  }

  void Group(int version, const std::string& folder, const std::string& limit,
             int usage = 900) {
    const bool first = version == 1;
    Put(folder + (first ? "/memory.limit_in_bytes" : "/memory.max"),
        (!limit.empty() ? limit
         : first        ? kNoLimit1
                        : "max") +
            "\n");
    Put(folder + (first ? "/memory.usage_in_bytes" : "/memory.current"),
        std::to_string(usage) + "\n");
    Put(folder + "/memory.stat", first ? kStat1 : kStat2);
  }

  CgroupFigures Read() { return reader_.Read(root_).value_or(CgroupFigures()); }

  const std::string root_ = testing::TempDir() + "/cgroup_test";
  CgroupReader reader_;
};

class EitherVersion : public CgroupTest,
                      public testing::WithParamInterface<int> {
 protected:
  const int version_ = GetParam();
};
INSTANTIATE_TEST_SUITE_P(Cgroup, EitherVersion, testing::Values(1, 2));

TEST_P(EitherVersion, InANamespace) {
  Join(version_, "/", "/");
  Group(version_, "cg", "1000");
  const CgroupFigures figures = Read();
  EXPECT_EQ(figures.version, static_cast<uint32_t>(version_));
  EXPECT_EQ(figures.limit, 1000U);
  EXPECT_EQ(figures.usage, 900U);
  EXPECT_EQ(figures.anonymous, 300U);
  EXPECT_EQ(figures.page_cache, 400U);
  EXPECT_EQ(figures.tmpfs, 100U);
  EXPECT_EQ(figures.unreclaimable, version_ == 1 ? 400U : 438U);
}

TEST_P(EitherVersion, InAContainerWithoutANamespace) {
  Join(version_, "/docker/abc", "/docker/abc");
  Group(version_, "cg", "1000");
  EXPECT_EQ(Read().limit, 1000U);
}

TEST_P(EitherVersion, AMountOfAnotherGroupIsNotOurs) {
  Join(version_, "/docker/abcd", "/docker/abc");
  Group(version_, "cg", "1000");
  Group(version_, "cgd", "1000");
  EXPECT_FALSE(reader_.Read(root_));
}

TEST_P(EitherVersion, OnTheHostTheLowestLimitBinds) {
  Join(version_, "/pods/pod/app", "/");
  Group(version_, "cg/pods", "5000", 3);
  Group(version_, "cg/pods/pod", "1000", 2);
  Group(version_, "cg/pods/pod/app", "", 1);
  EXPECT_EQ(Read().limit, 1000U);
  EXPECT_EQ(Read().usage, 2U);
  Group(version_, "cg/pods/pod/app", "1000", 1);
  EXPECT_EQ(Read().usage, 2U);
  Group(version_, "cg/pods/pod/app", "999", 1);
  EXPECT_EQ(Read().limit, 999U);
  EXPECT_EQ(Read().usage, 1U);
}

TEST_P(EitherVersion, FollowsAMove) {
  Join(version_, "/a", "/");
  Group(version_, "cg/a", "");
  Group(version_, "cg/b", "1000");
  EXPECT_EQ(Read().usage, 900U);
  EXPECT_EQ(Read().limit, std::nullopt);
  Join(version_, "/b", "/");
  EXPECT_EQ(Read().limit, 1000U);
}

TEST_P(EitherVersion, TriesAgainIfTheMountsCouldNotBeRead) {
  Join(version_, "/", "/");
  Group(version_, "cg", "1000");
  std::filesystem::remove(root_ + "/mountinfo");
  EXPECT_FALSE(reader_.Read(root_));
  Put("mountinfo", Mount(version_, "/"));
  EXPECT_EQ(Read().limit, 1000U);
}

TEST_P(EitherVersion, NamesWithSpacesAndColons) {
  Join(version_, "/a b/cri:containerd:1", "/");
  Put("mountinfo", Mount(version_, "/a\\040b", "c\\040g"));
  Group(version_, "c g/cri:containerd:1", "1000");
  EXPECT_EQ(Read().limit, 1000U);
}

TEST_F(CgroupTest, Version1KnowsTheLimitOfAHiddenParent) {
  Join(1, "/", "/");
  Group(1, "cg", "");
  Put("cg/memory.stat", "hierarchical_memory_limit 1000\ntotal_rss 300\n");
  EXPECT_EQ(Read().limit, 1000U);
}

TEST_F(CgroupTest, OlderKernelsListOnlyThePartsOfTheirMemory) {
  Join(2, "/", "/");
  Group(2, "cg", "1000");
  Put("cg/memory.stat", "anon 300\nkernel_stack 5\nslab 30\npagetables 10\n");
  EXPECT_EQ(Read().kernel, 45U);
}

TEST_F(CgroupTest, PressureLeavesOutWhatCanBeReclaimed) {
  Join(2, "/", "/");
  Group(2, "cg", "");
  Put("status",
      "VmRSS:\t 10 kB\nRssFile:\t 4 kB\nVmData:\t 50 kB\nThreads:\t3\n");
  PressureReader gauge;
  EXPECT_FALSE(gauge.Read(root_, 0));
  EXPECT_EQ(gauge.Read(root_, 5000).value_or(Pressure()).used, 6U << 10);
  Group(2, "cg", "1000");
  const Pressure pressure = gauge.Read(root_, 0).value_or(Pressure());
  EXPECT_EQ(pressure.used, 438U);
  EXPECT_EQ(pressure.untouched, 44U << 10);
  EXPECT_EQ(pressure.threads, 3U);
}

}  // namespace

}  // namespace heldmem
