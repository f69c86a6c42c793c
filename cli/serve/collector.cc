#include "cli/serve/collector.h"

#include <algorithm>

#include "cli/common/live_service.h"
#include "cli/common/output.h"
#include "cli/common/source.h"
#include "util/clock.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

// How often a flood of scrapes may make us search /proc.
constexpr int64_t kSearchMillis = 1000;
// A process rests this many times as long as a request held it up.
constexpr int64_t kRestFactor = 100;

// Fills in the snapshot and its metrics, or the error.
void ReadResult(const process::PollResult& result,
                const CollectorOptions& options, ProcessReport& report) {
  report.error = result.error;
  if (!report.error.empty()) return;
  try {
    reports::Snapshot snapshot =
        ReadAnswer(result, options.debug_folders, options.naming);
    report.metrics.AddProcess(report.target, report.pid, snapshot,
                              options.top_sites);
    report.snapshot = std::move(snapshot);
  } catch (const Error& error) {
    report.error = "pid " + std::to_string(report.pid) +
                   " sent a snapshot that cannot be read: " + error.what();
  }
}

int64_t StallMillis(const ProcessReport& report) {
  if (!report.snapshot) return 0;
  return static_cast<int64_t>(
      report.snapshot->allocator.stall_nanos.value_or(0) / 1'000'000);
}

}  // namespace

Collector::Collector(std::vector<process::Follower> followers,
                     CollectorOptions options)
    : options_(std::move(options)),
      followers_(std::move(followers)),
      health_(followers_.size()),
      service_metrics_(followers_.size()) {}

std::shared_ptr<const Collection> Collector::Collect() {
  const std::scoped_lock lock(mutex_);
  if (NowMillis() >= next_search_millis_) {
    const Owners owners = FindProcesses();
    Refresh(owners);
    Summarize(owners);
    next_search_millis_ =
        NowMillis() + std::min(kSearchMillis, options_.interval_millis);
  }
  return collection_;
}

Collector::Owners Collector::FindProcesses() {
  Owners owners;
  for (size_t i = 0; i < followers_.size(); ++i) {
    std::set<process::ProcessKey> taken;
    for (const process::Follower& any : followers_) {
      taken.insert(any.processes().begin(), any.processes().end());
    }
    process::Follower& follower = followers_[i];
    const bool was_there = !follower.processes().empty();
    const uint64_t restarts = follower.restarts();
    follower.Update(taken);
    if (follower.processes().empty()) {
      if (was_there) Tell(follower.target() + " has ended; waiting for it");
    } else if (!was_there || follower.restarts() != restarts) {
      Tell(follower.target() + " is now pid " +
           std::to_string(follower.processes()[0].pid));
    }
    for (const process::ProcessKey& key : follower.processes()) {
      if (owners.size() < kMaxProcesses) {
        owners.emplace(key, i);
      } else if (!std::exchange(told_of_too_many_, true)) {
        Tell("warning: only the first " +
             FormatCount(kMaxProcesses, "process") + " are served");
      }
    }
  }
  return owners;
}

void Collector::Refresh(const Owners& owners) {
  std::erase_if(served_, [&owners](const auto& entry) {
    return !owners.contains(entry.first);
  });
  std::vector<process::ProcessKey> due;
  std::vector<process::Poller*> pollers;
  for (const auto& [key, owner] : owners) {
    Served& served =
        served_
            .try_emplace(
                key, Served{process::Poller(key.pid, process::Pace::kPeriodic,
                                            options_.interval_millis,
                                            options_.timeout_millis)})
            .first->second;
    if (served.report && !served.poller.IsDue()) continue;
    due.push_back(key);
    pollers.push_back(&served.poller);
  }
  const std::vector<process::PollResult> results = process::PollAtOnce(pollers);
  for (size_t i = 0; i < due.size(); ++i) {
    const size_t owner = owners.at(due[i]);
    const auto report = std::make_shared<ProcessReport>();
    report->target = followers_[owner].target();
    report->pid = due[i].pid;
    ReadResult(results[i], options_, *report);
    auto& [poller, last] = served_.at(due[i]);
    poller.RestUntil(results[i].sent_millis +
                     kRestFactor * StallMillis(*report));
    const std::string& error = report->error;
    ++health_[owner].requests;
    health_[owner].failures += !error.empty();
    if (!error.empty() && (!last || last->error != error)) Tell(error);
    last = report;
  }
  for (size_t i = 0; i < followers_.size(); ++i) {
    if (followers_[i].processes().size() < 2) {
      service_metrics_[i] = {};
    } else if (std::ranges::any_of(
                   due, [&](const auto& key) { return owners.at(key) == i; })) {
      JudgeTarget(i, owners);
    }
  }
}

void Collector::JudgeTarget(size_t follower, const Owners& owners) {
  using State = reports::Member::State;
  std::vector<reports::Member> members;
  std::vector<const reports::Snapshot*> snapshots;
  for (const process::ProcessKey& key : followers_[follower].processes()) {
    const bool is_served = owners.contains(key);
    const ProcessReport* report =
        is_served ? served_.at(key).report.get() : nullptr;
    snapshots.push_back(is_served && report->snapshot ? &*report->snapshot
                                                      : nullptr);
    const process::ProcessStatus status =
        process::ReadStatus(std::to_string(key.pid));
    reports::Member& member = members.emplace_back(
        MemberOf({key.pid, status.name, process::ReadStat(key.pid),
                  status.resident.value_or(0), /*is_profiled=*/true}));
    if (is_served) {
      member.state = report->snapshot ? State::kAnswered : State::kSilent;
    }
    Measure(member);
  }
  EstimateShares(snapshots, members);
  reports::Snapshot sum;
  const reports::Service service =
      JudgeService(std::move(members), snapshots, /*is_cgroup=*/false, sum);
  service_metrics_[follower] = {};
  if (service.verdict.text.empty()) return;
  service_metrics_[follower].AddService(followers_[follower].target(), service,
                                        sum);
}

void Collector::Summarize(const Owners& owners) {
  auto collection = std::make_shared<Collection>();
  Metrics metrics;
  for (size_t i = 0; i < followers_.size(); ++i) {
    Metrics::Health& health = health_[i];
    const std::vector<process::ProcessKey>& processes =
        followers_[i].processes();
    health.processes = processes.size();
    health.restarts = followers_[i].restarts();
    health.answering = std::ranges::count_if(processes, [&](const auto& key) {
      return owners.contains(key) && served_.at(key).report->snapshot;
    });
    metrics.AddTarget(followers_[i].target(), health);
    metrics.Add(service_metrics_[i]);
  }
  for (const auto& [key, served] : served_) {
    metrics.Add(served.report->metrics);
    collection->latest.push_back(served.report);
  }
  collection->metrics = metrics.Text();
  collection_ = std::move(collection);
}

}  // namespace heldmem::cli
