#include "cli/compare/answer.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "util/lists.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

// Smaller differences are not worth a change, however steady they are.
constexpr double kLeastShare = 0.05;
constexpr double kLeastShareOfOneRun = 0.10;
constexpr double kLeastBytes = 2 << 20;
constexpr double kLeastSeconds = 0.05;

// Student's t for 95%, two-sided.
double CriticalT(double degrees) {
  constexpr std::array kTable = {12.71, 4.30, 3.18, 2.78, 2.57,
                                 2.45,  2.36, 2.31, 2.26, 2.23};
  if (degrees >= kTable.size() + 1) return 2.2;
  return kTable[static_cast<size_t>(std::max(degrees, 1.0)) - 1];
}

// Welch's test. A single run is taken to vary as the other side does.
bool IsBeyondNoise(const Spread& a, const Spread& b) {
  if (a.count == 1 && b.count > 1) return IsBeyondNoise(b, a);
  const auto count_a = static_cast<double>(a.count);
  const auto count_b = static_cast<double>(b.count);
  const double error_a = a.variance / count_a;
  const double error_b = b.count == 1 ? a.variance : b.variance / count_b;
  const double error = error_a + error_b;
  if (error == 0) return true;
  const double degrees = b.count == 1 ? count_a - 1
                                      : error * error /
                                            (error_a * error_a / (count_a - 1) +
                                             error_b * error_b / (count_b - 1));
  return std::abs(a.mean - b.mean) > CriticalT(degrees) * std::sqrt(error);
}

// By how much `a` is clearly below `b`, or 0.
double ClearGain(const Variant& a, const Variant& b, Figure figure) {
  const std::optional<Spread> low = a.SpreadOf(figure);
  const std::optional<Spread> high = b.SpreadOf(figure);
  if (!low || !high) return 0;
  const bool is_time = TraitsOf(figure).unit == Unit::kSeconds;
  const bool one_run = std::min(low->count, high->count) == 1;
  if (is_time && one_run) return 0;  // Times vary too much to go by one.
  const double least =
      std::max(high->median * (one_run ? kLeastShareOfOneRun : kLeastShare),
               is_time ? kLeastSeconds : kLeastBytes);
  const double gain = high->median - low->median;
  return gain >= least && IsBeyondNoise(*low, *high) ? gain : 0;
}

double Median(const Variant& variant, Figure figure) {
  return variant.SpreadOf(figure).value_or(Spread()).median;
}

std::string Phrase(Figure figure) {
  if (figure == Figure::kPeakRss) return "peak RSS";
  return figure == Figure::kIdleRss ? "RSS after idling" : "RSS at the end";
}

std::string Share(double part, double whole) {
  return Fixed(std::floor(100 * part / whole), 0) + "%";
}

using Variants = std::vector<const Variant*>;

std::string Names(const Variants& variants) {
  return Join(Map(variants, &Variant::name), ", ");
}

// The variants, judged by one figure.
struct Ranking {
  Figure measure = Figure::kFinalRss;
  const Variant* baseline = nullptr;
  const Variant* best = nullptr;
  double saving = 0;
  Variants as_good;  // As `best`.
  Variants unsure;   // Far below `baseline`, but noisy.
  Variants worse;    // Than `baseline`.
};

Ranking Rank(const Variants& finished, Figure measure) {
  Variants order;
  for (const Variant* variant : finished) {
    if (variant->SpreadOf(measure)) order.push_back(variant);
  }
  Ranking ranking;
  if (order.empty()) return ranking;
  std::ranges::stable_sort(order, {}, [measure](const Variant* variant) {
    return Median(*variant, measure);
  });
  const auto untuned = std::ranges::find_if(finished, [&](const Variant* v) {
    return v->IsUntuned() && v->SpreadOf(measure);
  });
  ranking.measure = measure;
  ranking.baseline = untuned != finished.end() ? *untuned : order.back();
  ranking.best = ranking.baseline;

  Variants leaders;
  for (const Variant* variant : order) {
    if (ClearGain(*ranking.baseline, *variant, measure) > 0) {
      ranking.worse.push_back(variant);
    } else if (ClearGain(*variant, *ranking.baseline, measure) > 0 &&
               (leaders.empty() ||
                ClearGain(*leaders[0], *variant, measure) == 0)) {
      leaders.push_back(variant);
    } else if (Median(*variant, measure) + kLeastBytes <
               Median(*ranking.baseline, measure) * (1 - kLeastShareOfOneRun)) {
      ranking.unsure.push_back(variant);
    }
  }
  if (leaders.empty()) return ranking;
  // Among equals, the one that costs no more CPU, then the simplest to deploy.
  ranking.best = *std::ranges::min_element(leaders, {}, [&](const Variant* v) {
    const bool costly = std::ranges::any_of(leaders, [v](const Variant* other) {
      return ClearGain(*other, *v, Figure::kCpu) > 0;
    });
    const Deployment deployment = DeploymentOf(*v);
    return std::tuple(costly, deployment.needs_heldmem,
                      deployment.lines.size());
  });
  ranking.saving = ClearGain(*ranking.best, *ranking.baseline, measure);
  std::erase(leaders, ranking.best);
  ranking.as_good = leaders;
  return ranking;
}

// By the figure on which most can be saved, unless one was chosen.
Ranking BestRanking(const Experiment& experiment, const Variants& finished) {
  if (experiment.rank_by) return Rank(finished, *experiment.rank_by);
  Ranking best;
  for (const Figure measure :
       {Figure::kIdleRss, Figure::kFinalRss, Figure::kPeakRss}) {
    const Ranking ranking = Rank(finished, measure);
    if (best.baseline == nullptr ||
        ranking.saving > best.saving * (1 + kLeastShare)) {
      best = ranking;
    }
  }
  return best;
}

std::string DescribeSaving(const Ranking& ranking) {
  const Figure measure = ranking.measure;
  const double before = Median(*ranking.baseline, measure);
  return Phrase(measure) + " is " +
         FormatFigure(measure, Median(*ranking.best, measure)) + " against " +
         FormatFigure(measure, before) + " with " + ranking.baseline->name +
         ", a saving of " + FormatFigure(measure, ranking.saving) + " (" +
         Share(ranking.saving, before) + ").";
}

std::string DescribeCpu(const Variant& best, const Variant& baseline) {
  const std::optional<Spread> after = best.SpreadOf(Figure::kCpu);
  const std::optional<Spread> before = baseline.SpreadOf(Figure::kCpu);
  if (!after || !before) return "The CPU cost is unavailable.";
  const std::string text =
      "CPU time is " + FormatFigure(Figure::kCpu, after->median) + " against " +
      FormatFigure(Figure::kCpu, before->median);
  const double more = ClearGain(baseline, best, Figure::kCpu);
  const double less = ClearGain(best, baseline, Figure::kCpu);
  if (more + less > 0 && before->median > 0) {
    return text + ", " + Share(more + less, before->median) +
           (more > 0 ? " more." : " less.");
  }
  const bool one_run = std::min(after->count, before->count) == 1;
  if (one_run) return text + ", in one run.";
  const bool is_close = std::abs(after->median - before->median) <
                        std::max(kLeastSeconds, before->median / 5);
  return text + (is_close ? ", which is within the noise."
                          : ", but it varies too much to be sure.");
}

void RecommendChange(const Ranking& ranking, Answer& answer) {
  const Variant& best = *ranking.best;
  const Variant& baseline = *ranking.baseline;
  answer.kind = AnswerKind::kChange;
  answer.sentences = {"Use " + best.name + ": " + DescribeSaving(ranking),
                      DescribeCpu(best, baseline)};
  for (const Figure other :
       {Figure::kPeakRss, Figure::kFinalRss, Figure::kIdleRss, Figure::kWall}) {
    const double loss = ClearGain(baseline, best, other);
    if (loss == 0) continue;
    answer.sentences.push_back(
        "But its " + (other == Figure::kWall ? "wall time" : Phrase(other)) +
        " is " + FormatFigure(other, loss) + " more.");
  }
  if (!ranking.as_good.empty()) {
    answer.sentences.push_back("About as small: " + Names(ranking.as_good) +
                               ".");
  }
  answer.saving_bytes = ranking.saving;
  if (best.SpreadOf(Figure::kCpu) && baseline.SpreadOf(Figure::kCpu)) {
    answer.extra_cpu_seconds =
        Median(best, Figure::kCpu) - Median(baseline, Figure::kCpu);
  }
  answer.deployment = DeploymentOf(best);
}

void RecommendNothing(const Ranking& ranking, size_t finished, Answer& answer) {
  const std::string& name = ranking.baseline->name;
  if (finished == 1) {
    answer.sentences = {"Only " + name +
                        " has figures, so there is nothing to compare."};
  } else if (ranking.worse.size() + 1 == finished) {
    answer.kind = AnswerKind::kKeep;
    answer.sentences = {"Keep " + name + ": every other variant has a higher " +
                        Phrase(ranking.measure) + "."};
  } else {
    answer.kind = AnswerKind::kNoClearDifference;
    answer.sentences = {
        "No clear difference: no variant uses less memory than " + name +
        " by more than the noise."};
    if (!ranking.worse.empty()) {
      answer.sentences.push_back("Clearly larger: " + Names(ranking.worse) +
                                 ".");
    }
    if (!ranking.unsure.empty()) {
      answer.sentences.push_back(Names(ranking.unsure) +
                                 " may be smaller: more runs would tell.");
    }
  }
}

// A leak is the program's, so it shows whatever the allocator. Returns the
// verdict of one run if most have it.
std::string LeakOfMost(const Variants& finished) {
  std::string verdict;
  size_t leaking = 0;
  size_t judged = 0;
  for (const Variant* variant : finished) {
    for (const Run& run : variant->runs) {
      judged += !run.allocator.empty();
      leaking += !run.leak.empty();
      if (verdict.empty()) verdict = run.leak;
    }
  }
  return 2 * leaking > judged ? verdict : "";
}

}  // namespace

Answer Decide(const Experiment& experiment) {
  Variants finished;
  for (const Variant& variant : experiment.variants) {
    if (variant.status() == Status::kOk) finished.push_back(&variant);
  }
  Answer answer;
  const Ranking ranking = BestRanking(experiment, finished);
  if (ranking.baseline == nullptr) {
    answer.sentences = {"No answer: no variant has figures to compare."};
    return answer;
  }
  answer.measure = ranking.measure;
  answer.best = ranking.best - experiment.variants.data();
  answer.baseline = ranking.baseline - experiment.variants.data();

  const std::string leak = LeakOfMost(finished);
  if (ranking.saving > 0) {
    RecommendChange(ranking, answer);
  } else {
    RecommendNothing(ranking, finished.size(), answer);
  }
  if (!leak.empty()) {
    answer.kind = AnswerKind::kLeak;
    answer.sentences = {"This is a leak: no allocator will fix it.", leak};
    if (ranking.saving > 0) {
      answer.sentences.push_back(ranking.best->name +
                                 " only buys time: " + DescribeSaving(ranking));
      answer.sentences.push_back(DescribeCpu(*ranking.best, *ranking.baseline));
    }
  }
  return answer;
}

}  // namespace heldmem::cli
