#include "allocator/memory/cgroup.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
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

  CgroupFigures Read() {
    return reader_.Read(root_, root_).value_or(CgroupFigures());
  }

  schema::Limit Next() { return NextLimit(Read()).value_or(schema::Limit()); }

  Pressure ReadPressure(uint64_t chosen_limit = 0) {
    return pressure_.Read(root_, chosen_limit, root_).value_or(Pressure());
  }

  // A cgroup of 1,000 KiB. The figures are in KiB, under version 2's names.
  void Fill(int version, const std::map<std::string, uint64_t>& figures) {
    Join(version, "/", "/");
    Group(version, "cg", "1024000", 1024000);
    std::string text;
    for (const auto& [key, kib] : figures) {
      text += version == 2    ? key
              : key == "anon" ? "total_rss"
              : key == "file" ? "total_cache"
                              : "total_" + key;
      text += " " + std::to_string(kib << 10) + "\n";
    }
    Put("cg/memory.stat", text);
    Put("status", "VmRSS: 4 kB\n");
  }

  const std::string root_ = testing::TempDir() + "/cgroup_test";
  CgroupReader reader_;
  PressureReader pressure_;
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
  EXPECT_EQ(Unreclaimable(figures), version_ == 1 ? 400U : 438U);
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

TEST_P(EitherVersion, InANamespaceWithTheHostsMount) {
  for (const std::string own : {"/", "/app"}) {
    Join(version_, own, "/../..");
    for (const std::string pod : {"a/1", "b/1", "b/2", "b/3", "c/1"}) {
      const std::string folder = std::string("cg/").append(pod).append(own);
      Group(version_, folder, pod == "b/2" ? "1000" : "7");
      Put(folder + "/cgroup.procs",
          "0\n" + std::to_string(getpid() + (pod != "b/2")) + "\n");
    }
    EXPECT_EQ(Read().limit, 1000U);
    std::filesystem::remove_all(root_ + "/cg/b");
    reader_.Forget();
    EXPECT_FALSE(reader_.Read(root_));
  }
}

TEST_P(EitherVersion, TheNamespacesOwnMountNeedsNoSearch) {
  Join(version_, "/", "/");
  Group(version_, "cg", "1000");
  Put("mountinfo", Mount(version_, "/") + Mount(version_, "/../..", "host"));
  EXPECT_EQ(Read().limit, 1000U);
}

TEST_P(EitherVersion, SwapPutsTheKillOff) {
  Fill(version_, {{"anon", 900}, {"swap", 100}});
  Put("cg/memory.swap.current", "102400\n");
  EXPECT_EQ(Next().bytes, 1100U << 10);
  Put("meminfo", "SwapTotal: 9000 kB\nSwapFree: 5000 kB\n");
  EXPECT_EQ(Next().bytes, 6100U << 10);
  EXPECT_EQ(Next().used, 1000U << 10);
  EXPECT_FALSE(Next().IsNear());

  Put("cg/memory.swap.max", "204800\n");
  std::ofstream(root_ + "/cg/memory.stat", std::ios::app)
      << "hierarchical_memsw_limit 1228800\n";
  EXPECT_EQ(Next().bytes, 1200U << 10);
  EXPECT_EQ(ReadPressure().limit, 1200U << 10);
  EXPECT_TRUE(Next().IsNear());

  Put(version_ == 1 ? "cg/memory.swappiness" : "sys/vm/swappiness", "0\n");
  EXPECT_EQ(Next().bytes, 1100U << 10);
}

TEST_P(EitherVersion, LazilyFreedPagesCountOnlyOnceWrittenAgain) {
  Fill(version_, {{"anon", 900},
                  {"file", 50},
                  {"active_anon", 200},
                  {"inactive_file", 720},
                  {"active_file", 30}});
  EXPECT_EQ(Read().lazy_free, 700U << 10);
  EXPECT_EQ(ReadPressure().used, 200U << 10);
  EXPECT_EQ(ReadPressure().uncertain, 700U << 10);

  Put("smaps_rollup", "Anonymous: 850 kB\nLazyFree: 100 kB\n");
  pressure_.Forget();
  EXPECT_EQ(ReadPressure().used, 750U << 10);
  EXPECT_EQ(ReadPressure().uncertain, 50U << 10);  // Other processes' pages.

  Put("status", "VmRSS: 2000000 kB\n");  // Too large to ask.
  pressure_.Forget();
  EXPECT_EQ(ReadPressure().uncertain, 700U << 10);
}

TEST_F(CgroupTest, AChosenLimitLeavesOutLazilyFreedPages) {
  Put("status", "VmRSS: 900 kB\n");
  Put("smaps_rollup", "Anonymous: 900 kB\nLazyFree: 600 kB\n");
  EXPECT_EQ(ReadPressure(1000 << 10).used, 300U << 10);
}

TEST_F(CgroupTest, APageThatCameBackFromSwapCountsOnce) {
  Fill(2, {{"anon", 500}, {"active_anon", 520}, {"swapcached", 120}});
  Put("cg/memory.swap.current", "307200\n");
  EXPECT_EQ(Next().used, 700U << 10);
}

TEST_F(CgroupTest, SwapIsNoHelpAgainstWhatCannotGoThere) {
  Fill(2, {{"anon", 50},
           {"kernel", 400},
           {"slab_reclaimable", 100},
           {"sock", 200},
           {"hugetlb", 350}});
  EXPECT_EQ(Next().used, 900U << 10);
  Put("meminfo", "SwapFree: 5000 kB\n");
  EXPECT_EQ(Next().bytes, 1000U << 10);
  EXPECT_EQ(Next().used, 850U << 10);
}

TEST_F(CgroupTest, HugetlbPagesThatAreChargedAndNotListed) {
  Fill(2, {{"anon", 1000}});
  Group(2, "cg", "max", 9 << 20);
  EXPECT_EQ(Read().hugetlb, 0U);
  std::string mount = Mount(2, "/");
  Put("mountinfo",
      mount.insert(mount.size() - 1, ",memory_hugetlb_accounting"));
  reader_.Forget();
  EXPECT_EQ(Read().hugetlb, 8U << 20);
}

TEST_F(CgroupTest, ThrottlingComesBeforeTheKill) {
  for (const auto& [used, high, throttles] : {std::tuple{600, 700, true},
                                              {750, 700, true},
                                              {850, 700, false},
                                              {850, 900, true},
                                              {850, 1000, false}}) {
    Fill(2, {{"anon", used}});
    Put("cg/memory.high", std::to_string(high << 10));
    EXPECT_EQ(Next().throttles, throttles) << used << " " << high;
    EXPECT_EQ(ReadPressure().kills, !throttles);
    EXPECT_EQ(ReadPressure().limit, (throttles ? high : 1000U) << 10);
  }
  Put("cg/memory.max", "max\n");
  EXPECT_TRUE(Next().throttles);
}

TEST_F(CgroupTest, Version1SuspectsKernelMemoryThatGrowsWithoutCaches) {
  Fill(1, {{"anon", 100}});
  Put("cg/memory.kmem.tcp.usage_in_bytes", "4096\n");
  const auto uncertain = [&](uint64_t kernel, int caches) {
    Put("cg/memory.kmem.usage_in_bytes", std::to_string(kernel << 10));
    Put("meminfo", "SReclaimable: " + std::to_string(caches) + " kB\n");
    return ReadPressure().uncertain >> 10;
  };
  EXPECT_EQ(uncertain(10, 5000), 0U);
  EXPECT_EQ(uncertain(410, 5400), 0U);
  EXPECT_EQ(uncertain(450, 5400), 40U);
  EXPECT_EQ(uncertain(510, 5400), 510U);
  EXPECT_EQ(Read().sockets, 4096U);
  EXPECT_EQ(Next().used, 100U << 10);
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
  const Pressure pressure = gauge.Read(root_, 0, root_).value_or(Pressure());
  EXPECT_EQ(pressure.used, 438U);
  EXPECT_EQ(pressure.untouched, 44U << 10);
  EXPECT_EQ(pressure.threads, 3U);
}

}  // namespace

}  // namespace heldmem
