#include "unwind/stack_walker.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#include "base/test_support.h"
#include "gtest/gtest.h"
#include "platform/cpu.h"
#include "platform/loader/find_object.h"
#include "platform/loader/launch.h"
#include "platform/page.h"
#include "platform/stack_shapes.h"
#include "unwind/frame_names.h"

namespace heldmem {
namespace {

using Names = std::vector<std::string>;

constinit CodeMap code;
thread_local FrameId frames[100];
thread_local size_t depth;

void Walk() { depth = WalkStack(code, frames); }

std::string NameOf(FrameId frame) {
  if (frame == kTruncatedFrame) return "[truncated]";
  if (frame == kBrokenFrame) return "[broken]";
  if (code.frames()[frame].module == kNoModule) return "[generated]";
  struct Sink final : NameSink {
    void OnName(FrameId /*frame*/, std::string_view text) override {
      name = text;
    }
    std::string name;
  } sink;
  SymbolQuery query = {.address = code.frames()[frame].address, .tag = frame};
  NameFrames(code, code.frames()[frame].module, {&query, 1}, sink);
  return sink.name;
}

// The shapes and markers of the last walk, and main.
Names Landmarks() {
  Names names;
  for (const FrameId frame : std::span(frames, depth)) {
    const std::string name = NameOf(frame);
    if (name.starts_with("With") || name.starts_with('[') ||
        name == "Recursively" || name == "main") {
      names.push_back(name);
    }
  }
  return names;
}

class StackWalker : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    RememberLaunch();
    PrepareToFindObjects();
  }
};

template <void (*kShape)(Inner), Inner kInner>
void Through() {
  kShape(kInner);
}

// Each frame that needs a frame pointer has one inside it that took it over.
constexpr Inner kEveryShape = Through<
    WithAlloca,
    Through<
        WithRealignedStack,
        Through<WithoutDwarf,
                Through<WithHugeFrame, Through<WithoutFramePointer, Walk>>>>>;

TEST_F(StackWalker, GetsThroughEveryShapeColdAndCached) {
  for (int i = 0; i < 2; ++i) {
    kEveryShape();
    EXPECT_EQ(Landmarks(),
              Names({"WithoutFramePointer", "WithHugeFrame", "WithoutDwarf",
                     "WithRealignedStack", "WithAlloca", "main"}));
    EXPECT_TRUE(NameOf(frames[depth - 2]).starts_with("__libc_start_main"));
  }
}

TEST_F(StackWalker, FindsTheSpareRegisterBehindPlainFrames) {
  for (int i = 0; i < 2; ++i) {
    WithAlloca(Through<WithBaseInSpare, Through<WithoutFramePointer, Walk>>);
    EXPECT_EQ(Landmarks(), Names({"WithoutFramePointer", "WithBaseInSpare",
                                  "WithAlloca", "main"}));
  }
}

TEST_F(StackWalker, ThreadsLearnAndWalkAtOnce) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int i = 0; i < 100; ++i) kEveryShape();
      EXPECT_EQ(Landmarks(),
                Names({"WithoutFramePointer", "WithHugeFrame", "WithoutDwarf",
                       "WithRealignedStack", "WithAlloca"}));
    });
  }
}

TEST_F(StackWalker, GetsOutOfAHandlerOnEitherStack) {
  const OnSignal handler([] { WithoutFramePointer(Walk); });
  std::vector<char> storage(256 << 10);
  for (const int flags : {0, static_cast<int>(SS_DISABLE)}) {
    const stack_t alternate = {storage.data(), flags, storage.size()};
    stack_t saved;
    ASSERT_EQ(sigaltstack(&alternate, &saved), 0);
    depth = 0;
    WithAlloca([] { raise(SIGUSR1); });
    sigaltstack(&saved, nullptr);
    EXPECT_EQ(Landmarks(),
              Names({"WithoutFramePointer", "WithAlloca", "main"}));
  }
}

TEST_F(StackWalker, KeepsRecursionAndMarksWhatIsCutOff) {
  Recursively(Walk, 3);
  EXPECT_EQ(Landmarks(),
            Names({"Recursively", "Recursively", "Recursively", "main"}));
  Recursively(Walk, 200);
  ASSERT_EQ(depth, std::size(frames));
  EXPECT_EQ(NameOf(frames[depth - 2]), "Recursively");
  EXPECT_EQ(frames[depth - 1], kTruncatedFrame);
}

TEST_F(StackWalker, ReadsCodeThatHasNoDwarf) {
  WithAlloca(Through<WithNothingButCode, Walk>);
  EXPECT_EQ(Landmarks(), Names({"WithNothingButCode", "WithAlloca", "main"}));
}

TEST_F(StackWalker, DoesNotSkipCallersOfCodeThatItCannotRead) {
  WithAlloca(Through<WithoutAnyClue, Walk>);
  EXPECT_EQ(Landmarks(), Names({"WithoutAnyClue", "[broken]"}));
}

TEST_F(StackWalker, SurvivesAGarbageFramePointer) {
  void* guard =
      mmap(nullptr, PageSize(), PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
  const uintptr_t junk[2] = {0, 0xdead'beef'dead'beef};
  const auto on_stack = reinterpret_cast<uintptr_t>(junk);
  for (const uintptr_t fp :
       {uintptr_t{0}, uintptr_t{0x7fff'ffff'f000}, uintptr_t{1} << 63,
        UINTPTR_MAX - 7, reinterpret_cast<uintptr_t>(guard), on_stack,
        on_stack + 1}) {
    WithFalseFramePointer(Walk, fp);
    EXPECT_EQ(Landmarks(), Names({"WithFalseFramePointer", "[broken]"})) << fp;
  }
}

TEST_F(StackWalker, FollowsTheFramePointerOfGeneratedCode) {
  void* page = MapPages(PageSize());
  memcpy(page, reinterpret_cast<void*>(WithoutDwarf), 32);
  ASSERT_EQ(mprotect(page, PageSize(), PROT_READ | PROT_EXEC), 0);
  reinterpret_cast<void (*)(Inner)>(page)(Walk);
  EXPECT_EQ(Landmarks(), Names({"[generated]", "main"}));
}

TEST_F(StackWalker, ALibraryDoesNotInheritStepsOfGeneratedCode) {
  const auto function_in = [](void* library) {
    return reinterpret_cast<uintptr_t>(
        dlsym(library, "__ctype_get_mb_cur_max"));
  };
  const auto is_generated = [](uintptr_t pc) {
    const Step step = code.StepAt(pc, /*interrupted=*/true, /*guessed=*/true);
    return code.frames()[step.frame()].module == kNoModule;
  };
  Walk();  // Maps the tables, which could otherwise take the address.
  void* library = dlopen("libBrokenLocale.so.1", RTLD_NOW);
  ASSERT_NE(library, nullptr);
  const uintptr_t pc = function_in(library);
  dlclose(library);

  void* page = reinterpret_cast<void*>(PageStart(pc));
  ASSERT_EQ(mmap(page, PageSize(), PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0),
            page);
  EXPECT_TRUE(is_generated(pc));
  munmap(page, PageSize());

  if (function_in(dlopen("libBrokenLocale.so.1", RTLD_NOW)) != pc) {
    GTEST_SKIP() << "the library was loaded elsewhere";
  }
  EXPECT_FALSE(is_generated(pc + 1));
  EXPECT_FALSE(is_generated(pc));
}

Step StepFor(uint64_t key) {
  return Step(key, {.kind = FrameRule::kFromSp,
                    .offset_words = static_cast<uint32_t>(key)});
}

TEST(StepCache, RemembersUntilCleared) {
  StepCache cache;
  EXPECT_FALSE(cache.Find(1));
  // It forgets as it grows, so what it misses is learnt again, as in a walk.
  for (int walk = 0; walk < 3; ++walk) {
    for (uint64_t key = 1; key <= 300; ++key) {
      if (!cache.Find(key)) cache.Add(key, StepFor(key));
    }
  }
  for (uint64_t key = 1; key <= 300; ++key) {
    ASSERT_EQ(cache.Find(key).value().offset(), 8 * key);
  }
  EXPECT_FALSE(cache.Find(301));
  cache.Clear();
  EXPECT_FALSE(cache.Find(1));
}

TEST(StepCache, NeverGivesAnotherKeysStepWhileClearedAndGrown) {
  StepCache cache;
  std::atomic<uint64_t> newest = 1;
  std::atomic<int> hits = 0;
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const uint64_t key = newest.load(std::memory_order_relaxed);
      if (const std::optional<Step> step = cache.Find(key)) {
        EXPECT_EQ(step->frame(), key);
        hits.fetch_add(1, std::memory_order_relaxed);
      }
    }
  });
  for (uint64_t i = 0; i < 200'000 || hits < 10'000; ++i) {
    const uint64_t key = 1 + i % 1'000'000;
    if (i % (100 + i / 20'000 * 500) == 0) cache.Clear();
    cache.Add(key, StepFor(key));
    newest.store(key, std::memory_order_relaxed);
  }
}

}  // namespace
}  // namespace heldmem
