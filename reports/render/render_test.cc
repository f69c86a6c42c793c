#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "reports/render/formats.h"
#include "reports/snapshot/fixtures.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;
using ::testing::Not;

Sink AppendTo(std::string& text) {
  return [&text](std::string_view piece) { text += piece; };
}

std::string TextOf(const Snapshot& snapshot, const TextOptions& options = {}) {
  std::string text;
  RenderText(ReportOn(Analyze(snapshot), View::kHeld), options, AppendTo(text));
  return text;
}

Json JsonOf(const Snapshot& snapshot, View view = View::kHeld) {
  std::string text;
  RenderJson(ReportOn(Analyze(snapshot), view), AppendTo(text));
  return Json::parse(text);
}

std::string CollapsedOf(const Snapshot& snapshot) {
  std::string text;
  RenderCollapsed(BuildProfile(snapshot, View::kHeld), AppendTo(text));
  return text;
}

Snapshot Example() {
  Snapshot snapshot = EmptySnapshot();
  AddStack(snapshot, {"decode@src/a.c:7", "load", "main"}, 60 * kMiB);
  AddStack(snapshot, {"decode@src/a.c:7", "refresh", "main"}, 30 * kMiB);
  AddStack(snapshot, {"xmalloc", "parse", "[truncated]"}, 10 * kMiB);
  return snapshot;
}

TEST(Text, LeadsWithTheAnswer) {
  Snapshot snapshot = Example();
  snapshot.sampling.interval = kMiB / 2;
  for (Stack& stack : snapshot.stacks) {
    stack.held.variance = static_cast<double>(stack.held.bytes) * kMiB / 2;
    stack.held.observed_bytes = 4096;
  }
  Ledger ledger;
  ledger.malloc_in_use = 100 * kMiB;
  ledger.malloc_free = 96 * kMiB;
  ledger.files = 4 * kMiB;
  ledger.total = SumOfParts(ledger);
  ledger.reclaimable = 90 * kMiB;
  snapshot.ledger = ledger;
  EXPECT_EQ(TextOf(snapshot),
            R"(demo (pid 42)  glibc 2.36  up 3h12m  200 MiB resident

Retention, not a leak: glibc keeps 96 MiB that the program has freed, 48% of resident memory.
`heldmem trim 42` would return 90 MiB, and HELDMEM_TRIM_EVERY=1m keeps doing so.

Resident memory
  malloc, in use         100 MiB  ██████
  malloc, free but kept   96 MiB  █████▊        a trim would return 90 MiB
  the rest               4.0 MiB  ▎

Held now
   90 MiB ±15%   90%  decode (a.c:7)
                      ├  60 MiB < load < main
                      └  30 MiB < refresh < main
   10 MiB ±46%   10%  xmalloc < parse [truncated]

One sample per 512 KiB allocated; ± is a 95% interval.
)");
}

TEST(Text, SaysWhenFiguresAreExactOrThereAreNone) {
  EXPECT_THAT(TextOf(Example()), HasSubstr("exact"));
  EXPECT_THAT(TextOf(Example()), Not(HasSubstr("±")));
  Snapshot empty = EmptySnapshot();
  EXPECT_THAT(TextOf(empty), HasSubstr("Nothing is held."));
  empty.sampling.interval = kMiB / 2;
  EXPECT_THAT(TextOf(empty), HasSubstr("under 1.9 MiB"));
  EXPECT_THAT(TextOf(empty), HasSubstr("Few samples"));
}

TEST(Text, FitsOneScreen) {
  Snapshot snapshot = EmptySnapshot();
  snapshot.sampling.interval = 4096;
  for (int i = 0; i < 150; ++i) {
    const int site = i / 3;
    AddStack(
        snapshot,
        {"site" + std::to_string(site), std::string(site + 1, 'x'),
         "caller" + std::to_string(i), std::string(70, 'y'), "[truncated]"},
        site < 5 ? 100 * kMiB : kMiB);
  }
  for (const size_t columns : {50, 80}) {
    const std::string text = TextOf(snapshot, {.columns = columns});
    for (const std::string_view line : Split(text, "\n")) {
      EXPECT_LE(Columns(line), columns) << line;
    }
  }
  const std::string text = TextOf(snapshot, {.columns = 80});
  EXPECT_LE(std::ranges::count(text, '\n'), 24);
  EXPECT_THAT(text, HasSubstr(" other sites"));
}

TEST(Text, EachViewSaysWhatItCounts) {
  Snapshot snapshot = Example();
  snapshot.process.peak_age_millis = 90'000;
  Stack& stack = snapshot.stacks[0];
  stack.pinned.bytes = stack.growth.bytes = stack.mapped.bytes = kMiB;
  const std::pair<View, const char*> words[] = {
      {View::kPeak, "Held at the peak, 1m30s before"},
      {View::kGrowth, "decode grew the heap by"},
      {View::kPinned, "decode pins"},
      {View::kMapped, "decode has mapped"}};
  for (const auto& [view, expected] : words) {
    std::string text;
    RenderText(ReportOn(Analyze(snapshot), view), {}, AppendTo(text));
    EXPECT_THAT(text, HasSubstr(expected));
  }
}

TEST(Text, ShowsWholeStacksOnRequest) {
  EXPECT_THAT(TextOf(Example(), {.top = 1, .whole_stacks = true}), HasSubstr(R"(
   60 MiB   60%  1 block
      decode  src/a.c:7
      load  demo
      main  demo

   40 MiB   40%  2 other stacks
)"));
}

TEST(Text, HasColourOnlyOnRequest) {
  EXPECT_THAT(TextOf(Example()), Not(HasSubstr("\x1b")));
  EXPECT_THAT(TextOf(Example(), {.colour = true}),
              HasSubstr("\x1b[1mdecode\x1b"));
}

TEST(Json, HasTheViewsStacksButAlwaysTheHeldTotal) {
  Json json = JsonOf(Example(), View::kAllocated);
  EXPECT_EQ(json["backend"], "glibc");
  EXPECT_EQ(json["held"]["bytes"], 100 * kMiB);
  EXPECT_EQ(json["rss"]["total"], 200 * kMiB);
  EXPECT_EQ(json["verdict"]["kind"], "unknown");
  for (const char* key : {"arenas", "reclaimable", "trend"}) {
    EXPECT_TRUE(json.at(key).is_null());
  }
  EXPECT_TRUE(json["rss"]["parts"].at("malloc_in_use").is_null());
  ASSERT_EQ(json["stacks"].size(), 3);
  Json& largest = json["stacks"][0];
  EXPECT_EQ(largest["frames"], Json({"decode", "load", "main"}));
  for (const char* key : {"bytes", "low", "high"}) {
    EXPECT_EQ(largest[key], 120 * kMiB);
  }
  EXPECT_EQ(largest["objects"], 2);
  Json& location = json["locations"][largest["locations"][0].get<size_t>()];
  EXPECT_EQ(location["module"], "/bin/demo");
  EXPECT_EQ(location["file"], "src/a.c");
  EXPECT_EQ(location["line"], 7);
  EXPECT_EQ(JsonOf(EmptySnapshot())["stacks"], Json::array());
}

Snapshot JavaExample() {
  Snapshot snapshot = EmptySnapshot();
  snapshot.process.jvm = Jvm::kHotspot;
  AddStack(
      snapshot,
      {"updatewindow", "inflate", "Java_java_util_zip_Inflater_inflateBytes",
       "java!java.util.zip.Inflater.inflateBytes",
       "java!java.util.zip.Inflater.inflate",
       "java!shop.Catalog.decode@Catalog.java:41", "java!shop.Catalog.refresh",
       "java!java.lang.Thread.run"},
      64 * kMiB);
  AddStack(
      snapshot,
      {"inflateInit2_", "Java_java_util_zip_Inflater_init",
       "java!java.util.zip.Inflater.<init>",
       "java!shop.Catalog.decode@Catalog.java:39", "java!shop.Catalog.refresh"},
      16 * kMiB);
  AddStack(snapshot, {"libjvm.so!G1RemSet::initialize"}, 10 * kMiB);
  AddStack(snapshot, {"libjvm.so+0x1", "[thread G1 Refine#]"}, 8 * kMiB);
  AddStack(snapshot, {"parse", "[Java frames unknown]"}, 2 * kMiB);
  return snapshot;
}

TEST(Text, NamesTheUsersJavaMethod) {
  EXPECT_EQ(TextOf(JavaExample()),
            R"(demo (pid 42)  glibc 2.36  up 3h12m  200 MiB resident

No verdict: this snapshot lacks the parts of resident memory.
Catalog.decode holds 80 MiB, 80% of the 100 MiB in use from malloc.
These are zlib's buffers for Inflaters. If they keep growing, look for a missing end().

Held now
   64 MiB   64%  inflate < Inflater.inflate < Catalog.decode (Catalog.java:41) < Catalog.refresh
   18 MiB   18%  JVM: GC
   16 MiB   16%  inflateInit2_ < Inflater.<init> < Catalog.decode (Catalog.java:39) < Catalog.refresh
  2.0 MiB    2%  parse [Java frames unknown]

No known caller: 2% of held bytes (2.0 MiB).
Every block was recorded: the figures are exact.
)");
}

TEST(Text, NamesTheProgramsHolderWhenTheJvmHoldsMore) {
  Snapshot snapshot = JavaExample();
  AddStack(snapshot, {"libjvm.so+0x1", "[thread GC Thread]"}, 900 * kMiB);
  const std::string text = TextOf(snapshot, {.columns = 200});
  EXPECT_THAT(text, HasSubstr("The JVM's garbage collector holds 918 MiB"));
  EXPECT_THAT(text, HasSubstr("Outside the JVM itself, Catalog.decode holds 80 "
                              "MiB. These are zlib's"));
}

TEST(Text, MentionsFoldedStacksOnlyWhereTheyMatter) {
  Snapshot snapshot = Example();
  snapshot.sampling.folded_stacks = 7;
  std::string text;
  RenderText(ReportOn(Analyze(snapshot), View::kAllocated), {}, AppendTo(text));
  EXPECT_THAT(text, HasSubstr("7 stacks that held nothing"));
  EXPECT_THAT(TextOf(snapshot), Not(HasSubstr("7 stacks")));
  EXPECT_EQ(JsonOf(snapshot)["sampling"]["folded_stacks"], 7);
}

TEST(Json, DescribesTheJvmAndKeepsStacksWhole) {
  Json json = JsonOf(JavaExample());
  EXPECT_EQ(json["jvm"]["kind"], "hotspot");
  EXPECT_EQ(json["jvm"]["own"]["gc"]["bytes"], 18 * kMiB);
  EXPECT_EQ(json["jvm"]["own"]["compiler"]["bytes"], 0);
  EXPECT_EQ(json["unknown_callers"]["share"], 0.02);
  ASSERT_EQ(json["hints"].size(), 1);
  EXPECT_EQ(json["hints"][0]["kind"], "inflater");
  EXPECT_EQ(json["hints"][0]["holder"], "Catalog.decode");
  EXPECT_EQ(json["hints"][0]["bytes"], 80 * kMiB);
  EXPECT_EQ(json["stacks"].size(), 5);
  EXPECT_EQ(json["stacks"][0]["frames"][4], "java.util.zip.Inflater.inflate");
  EXPECT_EQ(json["locations"][4]["kind"], "java");
  EXPECT_TRUE(JsonOf(Example()).at("jvm").is_null());
}

TEST(Collapsed, PutsTheOutermostFrameFirst) {
  EXPECT_EQ(CollapsedOf(Example()),
            "main;load;decode 62914560\n"
            "main;refresh;decode 31457280\n"
            "[truncated];parse;xmalloc 10485760\n");
}

TEST(EveryFormat, KeepsNamesAsText) {
  const std::string name = "a;\"\n\x1b[2J\xff";
  Snapshot snapshot = EmptySnapshot();
  snapshot.process.program = snapshot.allocator.shadowed_by = name;
  snapshot.allocator.settings = {name};
  AddStack(snapshot, {name + "@" + name + ":1", name}, 5);
  Snapshot managed = JavaExample();
  AddStack(managed,
           {"java!java.util.zip.Inflater.inflate",
            "java!java.util.zip." + name + "Stream.read",
            "perf!py::<" + name + ":" + name},
           900 * kMiB);
  EXPECT_EQ(TextOf(managed).find_first_of("\x1b\xff"), std::string::npos);
  EXPECT_THAT(JsonOf(managed)["hints"][0]["text"], HasSubstr("\\x1b"));
  for (const bool whole_stacks : {false, true}) {
    const std::string text = TextOf(snapshot, {.whole_stacks = whole_stacks});
    EXPECT_EQ(text.find_first_of("\x1b\xff"), std::string::npos);
  }
  EXPECT_EQ(JsonOf(snapshot)["stacks"][0]["frames"][0],
            R"(a;"\x0a\x1b[2J\xff)");
  EXPECT_EQ(CollapsedOf(snapshot), R"(a:"\x0a\x1b[2J\xff;a:"\x0a\x1b[2J\xff 5)"
                                   "\n");
}

TEST(EveryFormat, WarnsOfLosses) {
  Snapshot snapshot = Example();
  snapshot.sampling = {.lost_samples = 3, .lost_bytes = kMiB, .lost_frees = 1};
  snapshot.allocator.shadowed_by = "/bin/demo";
  const std::string text = TextOf(snapshot);
  EXPECT_THAT(text, HasSubstr("Warning: 3 samples could not be recorded"));
  EXPECT_THAT(text, HasSubstr("Warning: 1 free could not be looked up"));
  EXPECT_THAT(text, HasSubstr("Warning: /bin/demo defines malloc"));
  Json json = JsonOf(snapshot);
  EXPECT_EQ(json["warnings"].size(), 3);
  EXPECT_EQ(json["sampling"]["lost_samples"], 3);
  EXPECT_EQ(json["allocator"]["shadowed_by"], "/bin/demo");
}

}  // namespace
}  // namespace heldmem::reports
