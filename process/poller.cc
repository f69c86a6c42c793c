#include "process/poller.h"
#include <ctime>
#include <exception>
#include <thread>

namespace heldmem::process {
namespace {

std::optional<int64_t> Nanos(clockid_t clock) {
  timespec now{};
  if (clock_gettime(clock, &now) != 0) return std::nullopt;
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

std::optional<int64_t> CpuNanos(pid_t pid) {
  clockid_t clock{};
  return clock_getcpuclockid(pid, &clock) == 0 ? Nanos(clock) : std::nullopt;
}

}  // namespace

int64_t RestMillis(int64_t cost_nanos, int64_t least_millis) {
  // Two thirds of 1%, since a little of the cost comes after the answer.
  constexpr int64_t kRestPerCost = 150;
  return std::max(least_millis, cost_nanos * kRestPerCost / 1'000'000);
}

PollResult Poller::Poll(Request* request) {
  const std::optional<int64_t> cpu_before = CpuNanos(pid_);
  const int64_t start = Nanos(CLOCK_MONOTONIC).value_or(0);
  PollResult result;
  result.sent_millis = NowMillis();
  try {
    result.answer = request(target(), timeout_millis_);
    result.root = target().ProcPath("root");
  } catch (const std::exception& error) {
    result.error = error.what();
  }
  result.ended_millis = NowMillis();
  if (pace_ == Pace::kPeriodic) {
    RestUntil(period_millis_ + (result.error.empty() ? result.sent_millis
                                                     : result.ended_millis));
    return result;
  }
  // One thread at a time works on a request, so its cost is at most the time
  // that passed. It is also at most all the CPU time that the process used
  // meanwhile.
  int64_t cost = Nanos(CLOCK_MONOTONIC).value_or(0) - start;
  if (const auto cpu = CpuNanos(pid_); cpu && cpu_before) {
    cost = std::min(cost, *cpu - *cpu_before);
  }
  due_millis_ = std::max(due_millis_, result.ended_millis) +
                RestMillis(cost, period_millis_);
  return result;
}

std::vector<PollResult> PollAtOnce(std::span<Poller* const> pollers) {
  std::vector<PollResult> results(pollers.size());
  std::vector<std::jthread> threads;
  threads.reserve(pollers.size());
  for (size_t i = 0; i < pollers.size(); ++i) {
    threads.emplace_back([&, i] { results[i] = pollers[i]->Poll(); });
  }
  threads.clear();  // Joins them.
  return results;
}

}  // namespace heldmem::process
