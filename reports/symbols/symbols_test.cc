#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <cstdio>

#include "reports/snapshot/fixtures.h"
#include "reports/symbols/names.h"
#include "reports/symbols/range_index.h"
#include "reports/symbols/symbolize.h"
#include "util/test_support.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

using ::testing::ElementsAre;

TEST(Demangle, GivesBareNames) {
  EXPECT_EQ(Demangle("_ZNK1a1BIiE1fIcEEiT_"), "a::B<int>::f<char>");
  EXPECT_EQ(Demangle("_Znwm"), "operator new");
  EXPECT_EQ(Demangle("_ZnamSt11align_val_t"), "operator new[]");
  EXPECT_EQ(Demangle("_ZN12_GLOBAL__N_11fB5cxx11Ev"),
            "(anonymous namespace)::f");
  EXPECT_EQ(Demangle("_ZZ4mainENKUliE_clEi"), "main::{lambda#1}::operator()");
  EXPECT_EQ(Demangle("_ZNK1AcvmEv"), "A::operator unsigned long");
  EXPECT_EQ(Demangle("_ZlsIiEvR1AT_"), "operator<< <int>");
  EXPECT_EQ(Demangle("_ZN1AIPFviEEC1Ev"), "A<void (*)(int)>::A");
}

TEST(Demangle, LeavesOtherNamesAlone) {
  for (const char* name :
       {"i", "_Z", "_Z99x", "main.main", "helper.1", ".cold"}) {
    EXPECT_EQ(Demangle(name), name);
  }
}

TEST(Demangle, DropsCloneSuffixes) {
  for (const char* symbol :
       {"f.cold", "f.part.0", "f.constprop.0.isra.0.cold", "f.lto_priv.0",
        "f.llvm.1234567", "_Z1fv.cold.1", "f@@GLIBC_2.2.5"}) {
    EXPECT_EQ(Demangle(symbol), "f") << symbol;
  }
}

TEST(Demangle, ReadsLegacyRust) {
  EXPECT_EQ(Demangle("_ZN5alloc3vec12Vec$LT$T$GT$4push17h0123456789abcdefE"),
            "alloc::vec::Vec<T>::push");
}

TEST(Demangle, ReadsRustV0) {
  EXPECT_EQ(Demangle("_RNvMNtCs1234_4shop5cacheNtB2_5Cache8remember"),
            "shop::cache::Cache::remember");
}

TEST(ClassOfVtable, LooksThroughMakeShared) {
  EXPECT_EQ(ClassOfVtable("_ZTVN4shop5OrderE"), "shop::Order");
  EXPECT_EQ(
      ClassOfVtable("_ZTVSt23_Sp_counted_ptr_inplaceIN4shop5OrderESaIvELN9__"
                    "gnu_cxx12_Lock_policyE2EE"),
      "shop::Order");
  EXPECT_EQ(ClassOfVtable("_ZN4shop5OrderC1Ev"), "");
}

TEST(Demangle, GivesUpOnANameThatDoublesAndDoubles) {
  // Each parameter is B<previous, previous>.
  std::string symbol = "_Z1f1A1BIS_S_E";
  for (const char id :
       std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    symbol += {'S', '0', '_', 'I', 'S', id, '_', 'S', id, '_', 'E'};
    if (id == '3') {
      ASSERT_EQ(Demangle(symbol), "f");
    }
  }
  EXPECT_EQ(Demangle(symbol), symbol);
}

TEST(ShortName, DropsTemplateArguments) {
  EXPECT_EQ(ShortName("a::B<C<int>, (1>2)>::f<char>"), "a::B::f");
  EXPECT_EQ(ShortName("(anonymous namespace)::A<int>::operator<"),
            "A::operator<");
  EXPECT_EQ(ShortName("operator<< <int>"), "operator<<");
  EXPECT_EQ(ShortName("A<&B::operator> >::operator->"), "A::operator->");
  EXPECT_EQ(ShortName("std::__cxx11::list<int>::sort"), "std::list::sort");
  EXPECT_EQ(ShortName("Catalog.<init>"), "Catalog.<init>");
  EXPECT_EQ(ShortName("a</script><img src=x>"), "a</script><img src=x>");
}

TEST(RangeIndex, NeverAnswersWithANeighbour) {
  const RangeIndex<char> index({{50, 60, 'c'}, {10, 40, 'a'}, {20, 25, 'b'}});
  std::string found;
  for (const uint64_t address : {9, 10, 20, 25, 39, 40, 59, 60}) {
    const char* value = index.Find(address);
    found += value != nullptr ? *value : '-';
  }
  EXPECT_EQ(found, "-abaa-c-");
}

class SymbolizeTest : public ::testing::Test {
 protected:
  static constexpr char kFixture[] = "reports/symbols/inlining_fixture";

  void SetUp() override {
    // NOLINTNEXTLINE(bugprone-command-processor)
    FILE* output = popen(kFixture, "r");
    char text[100] = {};
    ASSERT_NE(std::fgets(text, sizeof text, output), nullptr);
    pclose(output);
    const std::vector<std::string_view> words = Split(text, " ");
    ASSERT_EQ(words.size(), 4);
    address_ = ParseNumber(words[0]).value();
    whole_ = {
        std::string("fixture::Local::Inner inlining_fixture.cc:")
            .append(words[1]),
        std::string("fixture::Middle inlining_fixture.cc:").append(words[2]),
        std::string("fixture::Outer inlining_fixture.cc:").append(words[3])};
    build_id_ = ElfFile::Open(kFixture)->BuildId();
  }

  // Copies the fixture's variant with `suffix` to `name` in the scratch folder.
  void CopyFixture(const std::string& suffix, const std::string& name) {
    WriteFile(folder_ + "/" + name, ReadFile(kFixture + suffix));
  }

  // What a stripped frame of the program "app" becomes. A second pass, as over
  // a report in pprof format, must change nothing.
  std::vector<std::string> Frames(const DebugSearch& search = {}) {
    constexpr uint64_t kBias = 0x7f00'0000'0000;
    Snapshot snapshot = EmptySnapshot();
    AddStack(snapshot, {"app+0x1"}, 1);
    snapshot.mappings[1] = {.load_bias = kBias,
                            .path = snapshot.strings.Intern(folder_ + "/app"),
                            .build_id = snapshot.strings.Intern(build_id_)};
    snapshot.locations[0].address = kBias + address_;
    Symbolize(snapshot, search);
    Symbolize(snapshot, search);
    std::vector<std::string> frames;
    for (const Line& line : snapshot.locations[0].lines) {
      frames.push_back(ShortName(snapshot.strings[line.name]));
      if (line.number == 0) continue;
      frames.back()
          .append(" ")
          .append(BaseName(snapshot.strings[line.file]))
          .append(":" + std::to_string(line.number));
    }
    return frames;
  }

  const std::string folder_ = ScratchFolder();
  uint64_t address_ = 0;
  std::string build_id_;
  std::vector<std::string> whole_;
};

TEST_F(SymbolizeTest, AddsInlinedFramesAndLines) {
  CopyFixture("", "app");
  EXPECT_EQ(Frames(), whole_);
}

TEST_F(SymbolizeTest, NeedsTheSameBuildId) {
  CopyFixture("", "app");
  build_id_[0] = build_id_[0] == '0' ? '1' : '0';
  EXPECT_THAT(Frames(), ElementsAre("app+0x1"));
  build_id_ = "";
  EXPECT_THAT(Frames(), ElementsAre("app+0x1"));
}

TEST_F(SymbolizeTest, FollowsTheDebugLinkToAFileWithoutAranges) {
  CopyFixture(".bare", "app");
  EXPECT_THAT(Frames(), ElementsAre("app+0x1"));
  CopyFixture(".dwarf", "inlining_fixture.dwarf");
  EXPECT_EQ(Frames(), whole_);
}

TEST_F(SymbolizeTest, SearchesNamedFoldersByBuildId) {
  const std::string subfolder = ".build-id/" + build_id_.substr(0, 2);
  mkdir((folder_ + "/.build-id").c_str(), 0700);
  mkdir((folder_ + "/" + subfolder).c_str(), 0700);
  CopyFixture(".dwarf", subfolder + "/" + build_id_.substr(2) + ".debug");
  EXPECT_THAT(Frames(), ElementsAre("app+0x1"));
  EXPECT_EQ(Frames({{folder_}, ""}), whole_);
}

TEST_F(SymbolizeTest, NamesAStrippedFrameOnlyByASymbolThatContainsIt) {
  CopyFixture(".symbols", "any-name");
  EXPECT_THAT(Frames({{folder_}, ""}), ElementsAre("fixture::Outer"));
  address_ += 1 << 30;
  EXPECT_THAT(Frames({{folder_}, ""}), ElementsAre("app+0x1"));
}

}  // namespace
}  // namespace heldmem::reports
