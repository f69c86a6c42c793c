// What `heldmem compare` measured and concluded, as plain data. Its text comes
// from outside, and is not yet printable.

#ifndef HELDMEM_CLI_COMPARE_EXPERIMENT_H_
#define HELDMEM_CLI_COMPARE_EXPERIMENT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "process/launch/job.h"

namespace heldmem::cli {

using Variables = process::Variables;

enum class Figure {
  kPeakRss,
  kFinalRss,  // At exit, or at the end of the load.
  kIdleRss,
  kHeld,
  kHeldMargin,  // Half of the 95% interval of kHeld.
  kFragmentation,
  kArenas,
  kCpu,
  kWall,
};

// Those by which variants can be ranked.
inline constexpr std::array kMeasures = {Figure::kPeakRss, Figure::kFinalRss,
                                         Figure::kIdleRss};

enum class Unit { kBytes, kShare, kCount, kSeconds };

struct FigureTraits {
  Figure figure;
  std::string_view key;      // In JSON and CSV.
  std::string_view heading;  // Empty if it has no column of its own.
  Unit unit;
};

// In the order of Figure.
inline constexpr std::array<FigureTraits, 9> kFigures = {{
    {Figure::kPeakRss, "peak_rss", "peak RSS", Unit::kBytes},
    {Figure::kFinalRss, "final_rss", "end RSS", Unit::kBytes},
    {Figure::kIdleRss, "idle_rss", "idle RSS", Unit::kBytes},
    {Figure::kHeld, "held", "held", Unit::kBytes},
    {Figure::kHeldMargin, "held_margin", "", Unit::kBytes},
    {Figure::kFragmentation, "fragmentation", "frag", Unit::kShare},
    {Figure::kArenas, "arenas", "arenas", Unit::kCount},
    {Figure::kCpu, "cpu_seconds", "CPU", Unit::kSeconds},
    {Figure::kWall, "wall_seconds", "wall", Unit::kSeconds},
}};

inline const FigureTraits& TraitsOf(Figure figure) {
  return kFigures[static_cast<size_t>(figure)];
}

// To the precision that is saved: whole bytes and counts, else six decimals.
double Rounded(Unit unit, double value);

enum class Status {
  kOk,
  kFailed,
  kCrashed,
  kTimedOut,
  kOutOfMemory,
  kNoEffect,  // It ran, but not with the allocator or setting asked for.
  kNotRun,
};

// In the order of Status.
inline constexpr std::array<std::string_view, 7> kStatusNames = {
    "ok",        "failed", "crashed", "timed_out", "out_of_memory",
    "no_effect", "not_run"};

struct RssPoint {
  double seconds = 0;  // Since the program started.
  uint64_t bytes = 0;
};

// One run of the workload, or one production instance.
struct Run {
  Status status = Status::kOk;
  std::string problem;                   // Unless the status is kOk.
  std::vector<std::string> last_output;  // Likewise. Lines.
  std::map<Figure, double> figures;      // Those that could be had.
  size_t processes = 1;                  // The most seen at once.
  std::vector<RssPoint> rss_over_time;
  std::optional<double> idle_from_seconds;
  // These come from the largest process's snapshot, and are empty without one.
  std::string snapshot;  // Its path.
  std::string allocator;
  std::string allocator_version;
  std::string leak;  // The verdict, if that is a leak.

  // Rounded, so that a saved experiment gives the same medians again.
  std::optional<double> Get(Figure figure) const;
};

// Over the runs of a variant.
struct Spread {
  size_t count = 0;
  double median = 0;
  double low = 0;
  double high = 0;
  double mean = 0;
  double variance = 0;  // 0 for one run.
};

struct Variant {
  std::string name;
  std::string
      backend;  // Empty for the program's own, or for one in `settings`.
  Variables settings;
  std::string preload;  // LD_PRELOAD as it was run; empty in production.
  std::vector<Run> runs;

  // The run that disqualifies the variant, if any.
  const Run* Failure() const;
  Status status() const;
  // Whether it changes nothing about how the program is run.
  bool IsUntuned() const;
  // Whether a snapshot of each run showed its allocator and settings.
  bool IsConfirmed() const;
  // Nothing unless the status is kOk and some run has the figure.
  std::optional<Spread> SpreadOf(Figure figure) const;
};

// How to put a variant into service.
struct Deployment {
  std::vector<std::string> lines;  // NAME=value, for a shell.
  bool needs_heldmem = false;
  std::string note;
  std::vector<std::string> as_measured;  // Empty if that is `lines`.
};

enum class AnswerKind { kChange, kKeep, kNoClearDifference, kLeak, kNone };

inline std::string_view NameOf(AnswerKind kind) {
  constexpr std::array<std::string_view, 5> kNames = {
      "change", "keep", "no_clear_difference", "leak", "none"};
  return kNames[static_cast<size_t>(kind)];
}

struct Answer {
  AnswerKind kind = AnswerKind::kNone;
  std::vector<std::string> sentences;  // The first is the headline.
  std::optional<size_t> best;          // The variant to use.
  std::optional<size_t> baseline;      // What it is compared with.
  Figure measure = Figure::kFinalRss;
  // Against the baseline, if `best` is clearly better.
  std::optional<double> saving_bytes;
  std::optional<double> extra_cpu_seconds;
  Deployment deployment;
};

enum class Mode { kCommand, kServer, kProduction };

// In the order of Mode.
inline constexpr std::array<std::string_view, 3> kModeNames = {
    "command", "server", "production"};

struct Experiment {
  Mode mode = Mode::kCommand;
  std::vector<std::string> command;  // In production, the folders.
  std::string load;
  std::string folder;  // Where it is saved; empty in production.
  std::optional<Figure> rank_by;
  bool interrupted = false;
  std::vector<Variant> variants;
  std::vector<std::string> notes;
  Answer answer;
};

// "812 MiB", "97%", "16", "1.25s".
std::string FormatFigure(Figure figure, double value);

// `value` with so many decimals.
std::string Fixed(double value, int decimals);

// `word`, in quotes if a shell needs them.
std::string ShellWord(const std::string& word);

// Each as NAME=value, for a shell.
std::vector<std::string> Assignments(const Variables& variables);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_EXPERIMENT_H_
