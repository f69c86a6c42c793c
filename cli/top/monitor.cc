#include "cli/top/monitor.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <exception>
#include <utility>

#include "process/request.h"
#include "reports/snapshot/reader.h"
#include "reports/symbols/symbolize.h"
#include "reports/util/clock.h"

namespace heldmem::reports {
namespace {

constexpr int64_t kTickMillis = 1000;
constexpr int64_t kNoticeMillis = 10'000;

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

Monitor::Monitor(pid_t pid, int64_t every_millis, int64_t timeout_millis)
    : target_(pid),
      every_millis_(every_millis),
      timeout_millis_(timeout_millis) {
  TakeReading();
}

template <typename Change>
void Monitor::Publish(Change change) {
  const std::scoped_lock lock(mutex_);
  change();
  ++state_.version;
}

// One thread at a time works on a request, so its cost is at most the time that
// passed. It is also at most all the CPU time that the process used meanwhile.
template <typename Request>
std::string Monitor::Paced(Request request) {
  const std::optional<int64_t> cpu_before = CpuNanos(target_.pid());
  const int64_t start = Nanos(CLOCK_MONOTONIC).value_or(0);
  std::string answer;
  std::exception_ptr failure;
  try {
    answer = request(target_, timeout_millis_);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  int64_t cost = Nanos(CLOCK_MONOTONIC).value_or(0) - start;
  if (const auto cpu = CpuNanos(target_.pid()); cpu && cpu_before) {
    cost = std::min(cost, *cpu - *cpu_before);
  }
  due_millis_ =
      std::max(due_millis_, NowMillis()) + RestMillis(cost, every_millis_);
  if (failure) std::rethrow_exception(failure);
  return answer;
}

void Monitor::TakeReading() {
  const std::string bytes = Paced(RequestSnapshotBytes);
  const int64_t taken = NowMillis();
  const int64_t cpu_before = NowMillis(CLOCK_THREAD_CPUTIME_ID);
  Snapshot snapshot = DecodeSnapshot(bytes);
  DebugSearch search;
  search.process_root = target_.ProcPath("root");
  Symbolize(snapshot, search);
  std::shared_ptr<const Reading> reading = meter_.Read(std::move(snapshot));
  // We may share the process's CPU quota, so our own work is rationed too.
  const int64_t own_cost = NowMillis(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
  due_millis_ = std::max(due_millis_, taken + 20 * own_cost);
  Publish([&] {
    state_.resident = ResidentBytes(reading->snapshot);
    state_.reading = std::move(reading);
    state_.reading_millis = taken;
    state_.period_millis = due_millis_ - taken;
    state_.problem.clear();
  });
}

void Monitor::Save() {
  std::string path, notice;
  try {
    path = Paced(RequestSnapshotFile);
    notice = "Wrote " + path;
  } catch (const Error& error) {
    notice = error.what();
  }
  notice_until_millis_ = NowMillis() + kNoticeMillis;
  Publish([&] {
    saving_ = false;
    state_.notice = notice;
    if (!path.empty()) state_.saved.push_back(path);
  });
}

void Monitor::Run() {
  while (!target_.HasExited()) {
    std::unique_lock lock(mutex_);
    const std::chrono::milliseconds wait(
        std::min(due_millis_ - NowMillis(), kTickMillis));
    const bool save =
        save_wanted_.wait_for(lock, wait, [&] { return saving_; });
    lock.unlock();
    if (save) Save();
    try {
      const std::optional<uint64_t> resident = target_.RunningStatus().resident;
      Publish([&] {
        state_.resident = resident;
        if (!saving_ && NowMillis() > notice_until_millis_) {
          state_.notice.clear();
        }
      });
      if (NowMillis() >= due_millis_) TakeReading();
    } catch (const std::exception& error) {
      due_millis_ = std::max(due_millis_, NowMillis() + kTickMillis);
      Publish([&] { state_.problem = error.what(); });
    }
  }
  Publish([&] {
    state_.exited = true;
    state_.resident = ResidentBytes(state_.reading->snapshot);
  });
}

MonitorState Monitor::State() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

void Monitor::SaveSnapshot() {
  Publish([&] {
    saving_ = true;
    state_.notice = "Taking a snapshot…";
  });
  save_wanted_.notify_one();
}

}  // namespace heldmem::reports
