#include "process/poller.h"
#include <chrono>
#include <condition_variable>
#include <ctime>
#include <exception>
#include <mutex>
#include <set>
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

void AskInTurn(size_t count, const std::function<void(size_t)>& ask) {
  constexpr size_t kMostPrompt = 4;
  constexpr std::chrono::milliseconds kPromptly(100);
  std::mutex mutex;  // Guards `prompt`.
  std::condition_variable ended;
  std::set<size_t> prompt;  // Calls that are running, and not yet slow.
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    std::unique_lock lock(mutex);
    if (!ended.wait_for(lock, kPromptly,
                        [&] { return prompt.size() < kMostPrompt; })) {
      prompt.clear();
    }
    prompt.insert(i);
    threads.emplace_back([&, i] {
      ask(i);
      const std::scoped_lock inner(mutex);
      prompt.erase(i);
      ended.notify_one();
    });
  }
}

std::vector<PollResult> PollAtOnce(std::span<Poller* const> pollers) {
  std::vector<PollResult> results(pollers.size());
  AskInTurn(pollers.size(), [&](size_t i) { results[i] = pollers[i]->Poll(); });
  return results;
}

}  // namespace heldmem::process
