#include "cli/top/monitor.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <utility>

#include "cli/common/live_service.h"
#include "cli/common/source.h"
#include "util/clock.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

constexpr int64_t kTickMillis = 1000;
constexpr int64_t kNoticeMillis = 10'000;

}  // namespace

Monitor::Monitor(pid_t pid, std::optional<process::Scope> scope,
                 int64_t every_millis, int64_t timeout_millis,
                 reports::Naming naming)
    : scope_(std::move(scope)),
      every_millis_(every_millis),
      timeout_millis_(timeout_millis),
      poller_(pid, process::Pace::kByCost, every_millis,
              TimeoutOrDefault(timeout_millis)),
      naming_(std::move(naming)) {
  Refresh();
}

template <typename Change>
void Monitor::Publish(Change change) {
  const std::scoped_lock lock(mutex_);
  change();
  ++state_.version;
}

bool Monitor::HasExited() {
  // A name may always come back.
  return (!scope_ || scope_->pid != 0) && poller_.target().HasExited();
}

void Monitor::Refresh() {
  const int64_t cpu_before = NowMillis(CLOCK_THREAD_CPUTIME_ID);
  const int64_t start = NowMillis();
  Source source;
  if (scope_) {
    source = LoadService(*scope_, timeout_millis_, {}, naming_);
    // Several are asked at once, and nobody knows what each paid.
    poller_.RestUntil(NowMillis() +
                      std::max(every_millis_, 20 * (NowMillis() - start)));
  } else {
    const process::PollResult result = poller_.Poll();
    if (!result.error.empty()) throw Error(result.error);
    source.snapshot = ReadAnswer(result, {}, naming_);
  }
  const int64_t taken = NowMillis();
  std::shared_ptr<const LiveFigures> figures =
      meter_.Read(std::move(source.snapshot), std::move(source.service));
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
  std::vector<std::string> paths;
  std::string notice;
  try {
    if (scope_) {
      paths = SnapshotEach(*scope_, timeout_millis_).paths;
      notice = "Wrote " + FormatCount(paths.size(), "snapshot");
    } else {
      const process::PollResult result =
          poller_.Poll(process::RequestSnapshotFile);
      if (!result.error.empty()) throw Error(result.error);
      paths = {result.answer};
      notice = "Wrote " + result.answer;
    }
  } catch (const Error& error) {
    notice = error.what();
  }
  notice_until_millis_ = NowMillis() + kNoticeMillis;
  Publish([&] {
    saving_ = false;
    state_.notice = notice;
    state_.saved.insert(state_.saved.end(), paths.begin(), paths.end());
  });
}

void Monitor::Run() {
  while (!HasExited()) {
    std::unique_lock lock(mutex_);
    const std::chrono::milliseconds wait(
        std::min(poller_.due_millis() - NowMillis(), kTickMillis));
    const bool save =
        save_wanted_.wait_for(lock, wait, [&] { return saving_; });
    lock.unlock();
    if (save) Save();
    try {
      const std::optional<uint64_t> resident =
          scope_ ? State().resident : poller_.target().RunningStatus().resident;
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
