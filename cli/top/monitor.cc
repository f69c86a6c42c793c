#include "cli/top/monitor.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <utility>

#include "cli/common/source.h"
#include "util/clock.h"

namespace heldmem::cli {
namespace {

constexpr int64_t kTickMillis = 1000;
constexpr int64_t kNoticeMillis = 10'000;

}  // namespace

Monitor::Monitor(pid_t pid, int64_t every_millis, int64_t timeout_millis,
                 reports::Naming naming)
    : poller_(pid, process::Pace::kByCost, every_millis, timeout_millis),
      naming_(std::move(naming)) {
  Refresh();
}

template <typename Change>
void Monitor::Publish(Change change) {
  const std::scoped_lock lock(mutex_);
  change();
  ++state_.version;
}

void Monitor::Refresh() {
  const process::PollResult result = poller_.Poll();
  if (!result.error.empty()) throw Error(result.error);
  const int64_t taken = result.ended_millis;
  const int64_t cpu_before = NowMillis(CLOCK_THREAD_CPUTIME_ID);
  std::shared_ptr<const LiveFigures> figures =
      meter_.Read(ReadAnswer(result, {}, naming_));
  // We may share the process's CPU quota, so our own work is rationed too.
  const int64_t own_cost = NowMillis(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
  poller_.RestUntil(taken + 20 * own_cost);
  Publish([&] {
    state_.resident = reports::ResidentBytes(figures->snapshot);
    state_.figures = std::move(figures);
    state_.taken_millis = taken;
    state_.period_millis = poller_.due_millis() - taken;
    state_.problem.clear();
  });
}

void Monitor::Save() {
  const process::PollResult result = poller_.Poll(process::RequestSnapshotFile);
  notice_until_millis_ = NowMillis() + kNoticeMillis;
  Publish([&] {
    saving_ = false;
    state_.notice =
        result.error.empty() ? "Wrote " + result.answer : result.error;
    if (!result.answer.empty()) state_.saved.push_back(result.answer);
  });
}

void Monitor::Run() {
  while (!poller_.target().HasExited()) {
    std::unique_lock lock(mutex_);
    const std::chrono::milliseconds wait(
        std::min(poller_.due_millis() - NowMillis(), kTickMillis));
    const bool save =
        save_wanted_.wait_for(lock, wait, [&] { return saving_; });
    lock.unlock();
    if (save) Save();
    try {
      const std::optional<uint64_t> resident =
          poller_.target().RunningStatus().resident;
      Publish([&] {
        state_.resident = resident;
        if (!saving_ && NowMillis() > notice_until_millis_) {
          state_.notice.clear();
        }
      });
      if (poller_.IsDue()) Refresh();
    } catch (const std::exception& error) {
      poller_.RestUntil(NowMillis() + kTickMillis);
      Publish([&] { state_.problem = error.what(); });
    }
  }
  Publish([&] {
    state_.exited = true;
    state_.resident = reports::ResidentBytes(state_.figures->snapshot);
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

}  // namespace heldmem::cli
