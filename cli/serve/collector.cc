#include "cli/serve/collector.h"

#include <algorithm>
#include <filesystem>

#include "cli/common/live_service.h"
#include "cli/common/output.h"
#include "cli/common/source.h"
#include "fmt/format.h"
#include "reports/snapshot/merger.h"
#include "reports/symbols/symbolize.h"
#include "util/clock.h"
#include "util/lists.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

// How often a flood of scrapes may make us search /proc.
constexpr int64_t kSearchMillis = 1000;
// A process rests this many times as long as a request held it up.
constexpr int64_t kRestFactor = 100;

// So many are asked before the time and the room are looked at again.
constexpr size_t kBatch = 64;

// The reports of one target are symbolized together, for the price of one.
void AddNames(const std::vector<ProcessReport*>& same_target,
              const std::string& root, const CollectorOptions& options) {
  reports::Merger names;
  for (const ProcessReport* report : same_target) {
    names.Intern(*report->snapshot);
  }
  reports::Symbolize(names.merged(), {options.debug_folders, root});
  for (ProcessReport* report : same_target) {
    names.CopyFramesTo(*report->snapshot);
    report->snapshot->naming = options.naming;
    report->metrics.AddProcess(report->target, report->pid, *report->snapshot,
                               options.top_sites);
  }
}

void Decode(const process::PollResult& result, ProcessReport& report) {
  report.error = result.error;
  if (!report.error.empty()) return;
  try {
    report.snapshot = DecodeAnswer(result.answer);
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
    : options_(std::move(options)), followers_(std::move(followers)) {
  for (const process::Follower& follower : followers_) {
    targets_.push_back({follower.target()});
  }
}

std::shared_ptr<const Collection> Collector::Collect() {
  const std::scoped_lock lock(mutex_);
  if (NowMillis() >= next_search_millis_) {
    followers_.empty() ? DiscoverTargets() : UpdateFollowers();
    AssignProcesses();
    AskThoseDue();
    Summarize();
    next_search_millis_ =
        NowMillis() + std::min(kSearchMillis, options_.interval_millis);
  }
  return collection_;
}

void Collector::UpdateFollowers() {
  std::set<process::ProcessKey> taken;
  for (const process::Follower& any : followers_) {
    taken.insert(any.processes().begin(), any.processes().end());
  }
  for (size_t i = 0; i < followers_.size(); ++i) {
    process::Follower& follower = followers_[i];
    const bool was_there = !follower.processes().empty();
    const uint64_t restarts = follower.restarts();
    follower.Update(taken);
    taken.insert(follower.processes().begin(), follower.processes().end());
    if (follower.processes().empty()) {
      if (was_there) Tell(follower.target() + " has ended; waiting for it");
    } else if (!was_there || follower.restarts() != restarts) {
      Tell(follower.target() + " is now pid " +
           std::to_string(follower.processes()[0].pid));
    }
    targets_[i].processes = follower.processes();
    targets_[i].health.restarts = follower.restarts();
  }
}

void Collector::DiscoverTargets() {
  std::map<std::string, std::vector<process::ProcessKey>> found;
  for (const process::ListedProcess& listed : process::ListProcesses({})) {
    if (!listed.is_profiled) continue;
    std::string cgroup = process::MemoryCgroupOf(listed.pid);
    if (cgroup.size() > 1) cgroup.pop_back();
    found[cgroup.empty() ? "/" : cgroup].push_back(
        {listed.stat.start_ticks, listed.pid});
  }
  std::vector<Target> before = std::exchange(targets_, {});
  for (auto& [name, processes] : found) {
    const auto old = std::ranges::lower_bound(before, name, {}, &Target::name);
    Target& target = targets_.emplace_back(
        old != before.end() && old->name == name ? *old : Target{name});
    target.health.restarts +=
        !target.processes.empty() && target.processes[0] != processes[0];
    target.processes = std::move(processes);
  }
}

void Collector::AssignProcesses() {
  std::map<process::ProcessKey, Served> before = std::exchange(served_, {});
  for (size_t i = 0; i < targets_.size(); ++i) {
    for (const process::ProcessKey& key : targets_[i].processes) {
      if (served_.size() == kMaxProcesses) {
        if (std::exchange(told_of_too_many_, true)) return;
        return Tell("warning: only the first " +
                    FormatCount(kMaxProcesses, "process") + " are served");
      }
      if (served_.contains(key)) continue;
      served_.insert(before.extract(key));
      served_
          .try_emplace(key,
                       Served{process::Poller(key.pid, process::Pace::kPeriodic,
                                              options_.interval_millis,
                                              options_.timeout_millis)})
          .first->second.target = i;
    }
  }
}

// Those that have waited longest come first. Those for which there is no time
// keep their figures until the next scrape.
void Collector::AskThoseDue() {
  const int64_t deadline = NowMillis() + options_.timeout_millis / 2;
  std::vector<Entry*> due, batch;
  for (Entry& entry : served_) {
    if (entry.second.poller.IsDue()) due.push_back(&entry);
  }
  std::ranges::stable_sort(due, {}, [](const Entry* entry) {
    return entry->second.poller.due_millis();
  });
  for (Entry* entry : due) {
    const Served& served = entry->second;
    if (served.report || targets_[served.target].has_room) {
      batch.push_back(entry);
    }
    if (batch.size() < kBatch) continue;
    Ask(std::exchange(batch, {}));
    if (NowMillis() >= deadline) return;
  }
  Ask(batch);
}

void Collector::Ask(const std::vector<Entry*>& batch) {
  const std::vector<process::PollResult> results = process::PollAtOnce(
      Map(batch, [](Entry* entry) { return &entry->second.poller; }));
  // By target and mount namespace: a root that shows the files, and the
  // reports.
  std::map<std::pair<size_t, std::string>,
           std::pair<std::string, std::vector<ProcessReport*>>>
      answered;
  for (size_t i = 0; i < batch.size(); ++i) {
    auto& [key, served] = *batch[i];
    Target& target = targets_[served.target];
    const auto report = std::make_shared<ProcessReport>();
    report->target = target.name;
    report->pid = key.pid;
    Decode(results[i], *report);
    served.poller.RestUntil(results[i].sent_millis +
                            kRestFactor * StallMillis(*report));
    const std::string& error = report->error;
    target.has_news = true;
    ++target.health.requests;
    target.health.failures += !error.empty();
    if (!error.empty() && (!served.report || served.report->error != error)) {
      Tell(error);
    }
    served.report = report;
    if (!report->snapshot) continue;
    target.has_room = target.processes.size() <= kBatch ||
                      HasRoomToAsk(*report->snapshot, target.processes.size());
    std::error_code ignored;
    auto& [root, reports] = answered[{
        served.target, std::filesystem::read_symlink(
                           fmt::format("/proc/{}/ns/mnt", key.pid), ignored)}];
    root = results[i].root;
    reports.push_back(report.get());
  }
  for (const auto& [which, each] : answered) {
    AddNames(each.second, each.first, options_);
  }
}

const ProcessReport* Collector::ReportOf(const process::ProcessKey& key) const {
  const auto found = served_.find(key);
  return found == served_.end() ? nullptr : found->second.report.get();
}

void Collector::JudgeTarget(Target& target) {
  using State = reports::Member::State;
  std::vector<reports::Member> members;
  std::vector<const reports::Snapshot*> snapshots;
  for (const process::ProcessKey& key : target.processes) {
    const ProcessReport* report = ReportOf(key);
    snapshots.push_back(
        report != nullptr && report->snapshot ? &*report->snapshot : nullptr);
    const process::ProcessStatus status =
        process::ReadStatus(std::to_string(key.pid));
    reports::Member& member = members.emplace_back(
        MemberOf({key.pid, status.name, process::ReadStat(key.pid),
                  status.resident.value_or(0), /*is_profiled=*/true}));
    if (report != nullptr) {
      member.state = report->snapshot ? State::kAnswered : State::kSilent;
    }
    Measure(member);
  }
  EstimateShares(snapshots, members);
  reports::Snapshot sum;
  const reports::Service service =
      JudgeService(std::move(members), snapshots, /*is_cgroup=*/false, sum);
  target.service_metrics = {};
  if (service.verdict.text.empty()) return;
  target.service_metrics.AddService(target.name, service, sum);
}

void Collector::Summarize() {
  auto collection = std::make_shared<Collection>();
  Metrics metrics;
  for (Target& target : targets_) {
    if (target.processes.size() < 2) {
      target.service_metrics = {};
    } else if (std::exchange(target.has_news, false)) {
      JudgeTarget(target);
    }
    target.health.processes = target.processes.size();
    target.health.answering =
        std::ranges::count_if(target.processes, [&](const auto& key) {
          return ReportOf(key) != nullptr && ReportOf(key)->snapshot;
        });
    metrics.AddTarget(target.name, target.health);
    metrics.Add(target.service_metrics);
  }
  for (const auto& [key, served] : served_) {
    if (!served.report) continue;
    metrics.Add(served.report->metrics);
    collection->latest.push_back(served.report);
  }
  collection->metrics = metrics.Text();
  collection_ = std::move(collection);
}

}  // namespace heldmem::cli
