#include "cli/compare/progress.h"

#include <unistd.h>

#include <algorithm>

#include "cli/common/output.h"
#include "util/clock.h"
#include "util/text.h"

namespace heldmem::cli {

Progress::Progress(int64_t least_millis) : least_millis_(least_millis) {
  const Output errors(STDERR_FILENO);
  if (errors.IsTerminal() && Variable("TERM") != "dumb") {
    columns_ = std::max<size_t>(errors.TextStyle().columns, 2);
  }
}

Progress::~Progress() { Show(""); }

void Progress::Start(const std::string& name, size_t runs_after) {
  name_ = name;
  runs_after_ = runs_after;
  start_millis_ = NowMillis();
}

void Progress::Update(std::string_view phase, uint64_t resident) {
  constexpr int64_t kRedrawMillis = 200;
  const int64_t now = NowMillis();
  if (now - shown_millis_ < kRedrawMillis) return;
  shown_millis_ = now;
  Show(Counter().append(phase) + ", " + FormatSize(resident) +
       TimeLeft(runs_after_ + 1, now - start_millis_));
}

void Progress::Finish(const Run& run, size_t runs_after) {
  runs_after_ = runs_after;
  std::string outcome = run.problem;
  if (run.status == Status::kOk) {
    ++timed_runs_;
    timed_millis_ += NowMillis() - start_millis_;
    const std::optional<double> peak = run.Get(Figure::kPeakRss);
    outcome = peak ? "peak " + FormatFigure(Figure::kPeakRss, *peak) : "done";
  }
  Show("");
  Tell(Counter() + outcome + TimeLeft(runs_after, 0));
  ++finished_;
}

std::string Progress::Counter() const {
  return "[" + std::to_string(finished_ + 1) + "/" +
         std::to_string(finished_ + 1 + runs_after_) + "] " + name_ + ": ";
}

std::string Progress::TimeLeft(size_t runs, int64_t elapsed_millis) const {
  const int64_t each = timed_runs_ > 0
                           ? timed_millis_ / static_cast<int64_t>(timed_runs_)
                           : least_millis_;
  const int64_t left =
      each * static_cast<int64_t>(runs) - std::min(elapsed_millis, each);
  if (left <= 0) return "";
  return (timed_runs_ > 0 ? "; about " : "; at least ") +
         FormatDuration(std::max<int64_t>(left, 1000)) + " left";
}

void Progress::Show(const std::string& line) {
  if (columns_ == 0) return;
  WriteAll(STDERR_FILENO,
           "\r\x1b[K" + Ellipsize(Printable(line), columns_ - 1));
}

}  // namespace heldmem::cli
