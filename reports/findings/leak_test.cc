// Simulates the samples of programs of many shapes, and counts false alarms and
// misses. docs/leaks.md quotes the table that this prints.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <functional>
#include <random>

#include "fmt/format.h"
#include "reports/analysis/series.h"
#include "reports/findings/report.h"
#include "reports/snapshot/fixtures.h"
#include "util/numbers.h"

namespace heldmem::reports {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr uint64_t kDefaultInterval = kMiB / 2;
constexpr double kNever = 1e9;

// Times are shares of the whole run.
struct Life {
  double born;
  double died = kNever;
  uint64_t bytes = kDefaultInterval;
};

class Simulation {
 public:
  explicit Simulation(uint64_t seed) : random_(seed) {}

  double Uniform(double from = 0, double to = 1) {
    return std::uniform_real_distribution(from, to)(random_);
  }
  double Exponential(double mean) { return -mean * std::log(1 - Uniform()); }

  // The samples among `mib` of small blocks.
  void Allocate(double mib, const std::function<Life()>& life) {
    for (int i = std::poisson_distribution(2 * mib)(random_); i > 0; --i) {
      lives_.push_back(life());
    }
  }
  void Add(const Life& life) { lives_.push_back(life); }

  // Gives the samples so far a stack, as the library would.
  void Finish(Snapshot& snapshot, const std::vector<std::string>& frames,
              double now = 1) {
    const double scale = static_cast<double>(UptimeMillis(snapshot)) / now;
    Stack& stack = AddStack(snapshot, frames, 0);
    stack.held = {};
    for (const auto& [born, died, bytes] : std::exchange(lives_, {})) {
      const auto size = static_cast<double>(bytes);
      if (born > now) continue;
      if (died <= now) {
        stack.freed_byte_millis += size * (died - born) * scale;
        continue;
      }
      const auto age = static_cast<uint64_t>((now - born) * scale);
      const int dropped =
          std::max(0, static_cast<int>(std::bit_width(age)) - 5);
      stack.cohorts.push_back(
          {(age >> dropped << dropped) + (uint64_t{1} << dropped) / 2, bytes,
           1});
      stack.held += {1, bytes, bytes == kDefaultInterval ? size * size : 0, 64};
    }
  }

 private:
  std::mt19937_64 random_;
  std::vector<Life> lives_;
};

Snapshot RunOf(double seconds) {
  Snapshot snapshot = EmptySnapshot();
  snapshot.uptime_nanos = static_cast<uint64_t>(seconds * 1e9);
  snapshot.sampling.interval = kDefaultInterval;
  return snapshot;
}

void Table(Simulation& s) {
  s.Allocate(200, [&] { return Life{s.Uniform(0, 0.03)}; });
}

void Queue(Simulation& s, double mib, double life) {
  s.Allocate(mib / life, [&] {
    const double born = s.Uniform();
    return Life{born, born + life};
  });
}

void RandomCache(Simulation& s, double life) {
  s.Allocate(100 / life, [&] {
    const double born = s.Uniform();
    return Life{born, born + s.Exponential(life)};
  });
}

void Leak(Simulation& s, double mib, double from = 0, double to = 1) {
  s.Allocate(mib, [&] { return Life{s.Uniform(from, to)}; });
}

void Steps(Simulation& s, int count, double mib, double period, double first) {
  for (int i = 0; i < count; ++i) {
    Leak(s, mib, first + i * period, first + i * period + 0.002);
  }
}

struct Shape {
  const char* name;
  bool leaks;
  double most_wrong;
  void (*make)(Simulation&);
};

const Shape kShapes[] = {
    {"table filled at start-up", false, 0, Table},
    {"cache, oldest out first", false, 0,
     [](Simulation& s) { Queue(s, 100, s.Uniform(0.1, 0.7)); }},
    {"cache, random eviction", false, 0.01,
     [](Simulation& s) { RandomCache(s, s.Uniform(0.1, 0.3)); }},
    {"warm-up that has ended", false, 0.01,
     [](Simulation& s) { Leak(s, 100, 0, s.Uniform(0.2, 0.75)); }},
    {"warm-up that slows down", false, 0.01,
     [](Simulation& s) {
       const double mean = s.Uniform(0.1, 0.35);
       s.Allocate(100, [&] { return Life{s.Exponential(mean)}; });
     }},
    {"sawtooth", false, 0,
     [](Simulation& s) {
       const double period = s.Uniform(0.1, 0.9);
       s.Allocate(100 / period, [&] {
         const double born = s.Uniform();
         return Life{born, std::ceil(born / period) * period};
       });
     }},
    {"one to three steps up", false, 0.01,
     [](Simulation& s) {
       for (auto i = static_cast<int>(s.Uniform(1, 4)); i > 0; --i) {
         Steps(s, 1, 50, 0, s.Uniform());
       }
     }},
    {"leak of 60 MiB", true, 0.01, [](Simulation& s) { Leak(s, 60); }},
    {"leak of 15 MiB", true, 0.1, [](Simulation& s) { Leak(s, 15); }},
    {"leak in 6 to 20 steps", true, 0.05,
     [](Simulation& s) {
       const double count = s.Uniform(6, 20);
       Steps(s, 21, 60 / count, 1 / count, s.Uniform(0, 1 / count));
     }},
    {"leak that starts late", true, 0.03,
     [](Simulation& s) { Leak(s, 60, s.Uniform(0.3, 0.75)); }},
    {"leak where a table was filled", true, 0.02,
     [](Simulation& s) {
       Table(s);
       Leak(s, 60);
     }},
    {"leak where a cache turns over", true, 0.1,
     [](Simulation& s) {
       Queue(s, 100, 0.15);
       Leak(s, 60);
     }},
    {"one buffer, grown evenly", true, 0,
     [](Simulation& s) {
       const double start = s.Uniform(0.02, 0.15);
       s.Add({start, kNever, static_cast<uint64_t>(start * 60 * kMiB)});
       for (int i = 1; i < 32; ++i) {
         s.Add({start + (1 - start) * i / 31.5, kNever, 2 * kMiB});
       }
     }},
    {"one buffer, doubled", true, 0.05,
     [](Simulation& s) {
       const double used = s.Uniform(40, 160);
       for (uint64_t mib = 1; static_cast<double>(mib) < used; mib *= 2) {
         s.Add({static_cast<double>(mib) / used, kNever, mib * kMiB});
       }
     }},
};

TEST(Suspects, FewFalseAlarmsAndFewMisses) {
  constexpr int kSeeds = 400;
  for (const Shape& shape : kShapes) {
    int wrong = 0;
    for (int seed = 0; seed < kSeeds; ++seed) {
      Simulation simulation(seed);
      Snapshot snapshot = RunOf(seed % 2 == 0 ? 10 : 10 * 86'400);
      shape.make(simulation);
      simulation.Finish(snapshot, {"site", "main"});
      wrong += Analyze(snapshot).suspects.empty() == shape.leaks;
    }
    const double rate = static_cast<double>(wrong) / kSeeds;
    fmt::print("{:32} {:12} {:.1f}%\n", shape.name,
               shape.leaks ? "missed" : "false alarm", 100 * rate);
    EXPECT_LE(rate, shape.most_wrong) << shape.name;
  }
}

// With `shared`, all three get their blocks through one function.
Snapshot Service(int seed, bool leaks, bool shared) {
  Simulation simulation(seed);
  Snapshot snapshot = RunOf(10);
  const auto finish = [&](std::vector<std::string> frames) {
    if (shared) frames.insert(frames.begin(), "make_entry");
    simulation.Finish(snapshot, frames);
  };
  Table(simulation);
  finish({"load", "main"});
  Queue(simulation, 100, 0.3);
  finish({"remember", "serve", "main"});
  for (const char* caller : {"get", "put", "list"}) {
    if (leaks) Leak(simulation, 20);
    finish({"audit", caller, "serve", "main"});
  }
  return snapshot;
}

TEST(Suspects, OneLeakWithSeveralCallersStandsOutFromATableAndACache) {
  for (int seed = 0; seed < 20; ++seed) {
    for (const bool shared : {false, true}) {
      const Snapshot leaking = Service(seed, /*leaks=*/true, shared);
      const Analysis analysis = Analyze(leaking);
      ASSERT_EQ(analysis.suspects.size(), 1) << seed;
      const Suspect& suspect = analysis.suspects[0];
      EXPECT_EQ(suspect.name, shared ? "make_entry < audit" : "audit");
      EXPECT_EQ(suspect.stack_count, 3);
      EXPECT_NEAR(suspect.growth.bytes_per_milli * 10'000 / kMiB, 60, 18);
      EXPECT_EQ(analysis.verdict.kind, VerdictKind::kLeak);

      const Snapshot sound = Service(seed, /*leaks=*/false, shared);
      EXPECT_THAT(Analyze(sound).suspects, ElementsAre());
    }
  }
}

TEST(Suspects, TheVerdictSaysWhenTheLimitWillBeReached) {
  Simulation simulation(1);
  Snapshot snapshot = RunOf(3600);
  for (int i = 0; i < 200; ++i) simulation.Add({i / 200.0});
  simulation.Finish(snapshot, {"site"});
  snapshot.process.limit_bytes = 450 * kMiB;
  const Finding verdict = Analyze(snapshot).verdict;
  EXPECT_THAT(verdict.text, HasSubstr("MiB/h throughout"));
  EXPECT_NEAR(static_cast<double>(verdict.millis_to_limit.value_or(0)), 9e6,
              4e5);
}

// The suspects of the last of nine snapshots, with and without the others.
std::pair<size_t, size_t> WithSeries(void (*make)(Simulation&)) {
  History history;
  Snapshot snapshot;
  for (int i = 2; i <= 10; ++i) {
    Simulation simulation(3);
    make(simulation);
    snapshot = RunOf(60.0 * i);
    simulation.Finish(snapshot, {"site"}, i / 10.0);
    history.series.push_back(Summarize(snapshot, ""));
    history.series.back().holders["site"] = snapshot.stacks[0].held;
  }
  return {Analyze(snapshot).suspects.size(),
          Analyze(snapshot, history).suspects.size()};
}

TEST(Suspects, ASeriesShowsGrowthThatAgesHide) {
  const auto growing_cache = [](Simulation& s) {
    s.Allocate(2000, [&] {
      const double born = std::sqrt(s.Uniform());
      return Life{born, born + 0.05};
    });
  };
  EXPECT_THAT(WithSeries(growing_cache), testing::Pair(0, 1));
  EXPECT_THAT(WithSeries([](Simulation& s) { Queue(s, 100, 0.1); }),
              testing::Pair(0, 0));
  EXPECT_THAT(WithSeries([](Simulation& s) { Leak(s, 60); }),
              testing::Pair(1, 1));
}

TEST(Suspects, ASeriesThatStaysLevelRefutesTheAges) {
  const Growth from_ages = {.bytes_per_milli = kMiB / 1000.0,
                            .observed_millis = 90'000};
  const Tally held = {.bytes = 100 * kMiB};
  const SeriesPoint level[] = {{20'000, held}, {60'000, held}, {100'000, held}};
  EXPECT_FALSE(Reconsider(from_ages, level));
  EXPECT_TRUE(Reconsider(from_ages, std::span(level).last(1)));
}

}  // namespace

}  // namespace heldmem::reports
