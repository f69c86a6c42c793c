#include "cli/serve/collector.h"

#include <algorithm>
#include <thread>

#include "cli/output.h"
#include "process/request.h"
#include "reports/snapshot/reader.h"
#include "reports/symbols/symbolize.h"
#include "reports/util/clock.h"
#include "reports/util/text.h"

namespace heldmem::reports {
namespace {

// How often a flood of scrapes may make us search /proc.
constexpr int64_t kLookMillis = 1000;
// A process rests this many times as long as a request held it up.
constexpr int64_t kRestFactor = 100;

struct Request {
  ProcessKey key;
  std::shared_ptr<Reading> reading;
  std::string bytes = {};
  std::string root = {};
  int64_t sent_millis = 0;
};

void Send(Request& request, int64_t timeout_millis) {
  request.sent_millis = NowMillis();
  try {
    const Target target(request.key.pid);
    request.bytes = RequestSnapshotBytes(target, timeout_millis);
    request.root = target.ProcPath("root");
  } catch (const std::exception& error) {
    request.reading->error = error.what();
  }
}

void Digest(const Request& request, const CollectorOptions& options) {
  Reading& reading = *request.reading;
  // After a failure the rest starts now, or a process that does not answer
  // would be asked without a break.
  reading.stale_at_millis = NowMillis() + options.interval_millis;
  if (!reading.error.empty()) return;
  try {
    Snapshot snapshot = DecodeSnapshot(request.bytes);
    DebugSearch search;
    search.folders = options.debug_folders;
    search.process_root = request.root;
    Symbolize(snapshot, search);
    reading.metrics.AddProcess(reading.target, reading.pid, snapshot,
                               options.top_sites);
    const auto stall_millis = static_cast<int64_t>(
        snapshot.allocator.stall_nanos.value_or(0) / 1'000'000);
    reading.stale_at_millis =
        request.sent_millis +
        std::max(options.interval_millis, kRestFactor * stall_millis);
    reading.snapshot = std::move(snapshot);
  } catch (const Error& error) {
    reading.error = "pid " + std::to_string(reading.pid) +
                    " sent a snapshot that cannot be read: " + error.what();
  }
}

}  // namespace

Collector::Collector(std::vector<Follower> followers, CollectorOptions options)
    : options_(std::move(options)),
      followers_(std::move(followers)),
      health_(followers_.size()) {}

std::shared_ptr<const Collection> Collector::Collect() {
  const std::scoped_lock lock(mutex_);
  if (NowMillis() >= look_again_at_millis_) {
    const Owners owners = FindProcesses();
    Refresh(owners);
    Summarize(owners);
    look_again_at_millis_ =
        NowMillis() + std::min(kLookMillis, options_.interval_millis);
  }
  return collection_;
}

Collector::Owners Collector::FindProcesses() {
  Owners owners;
  for (size_t i = 0; i < followers_.size(); ++i) {
    std::set<ProcessKey> taken;
    for (const Follower& any : followers_) {
      taken.insert(any.processes().begin(), any.processes().end());
    }
    Follower& follower = followers_[i];
    const bool was_there = !follower.processes().empty();
    const uint64_t restarts = follower.restarts();
    follower.Update(taken);
    if (follower.processes().empty()) {
      if (was_there) Tell(follower.target() + " has ended; waiting for it");
    } else if (!was_there || follower.restarts() != restarts) {
      Tell(follower.target() + " is now pid " +
           std::to_string(follower.processes()[0].pid));
    }
    for (const ProcessKey& key : follower.processes()) {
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
  std::erase_if(readings_, [&owners](const auto& entry) {
    return !owners.contains(entry.first);
  });
  std::vector<Request> requests;
  for (const auto& [key, owner] : owners) {
    const auto found = readings_.find(key);
    if (found != readings_.end() &&
        NowMillis() < found->second->stale_at_millis) {
      continue;
    }
    requests.push_back({key, std::make_shared<Reading>()});
    requests.back().reading->target = followers_[owner].target();
    requests.back().reading->pid = key.pid;
  }
  {
    // All at once, so that a frozen process costs one timeout and no more.
    std::vector<std::jthread> threads;
    threads.reserve(requests.size());
    for (Request& request : requests) {
      threads.emplace_back(
          [this, &request] { Send(request, options_.timeout_millis); });
    }
  }
  for (const Request& request : requests) {
    Digest(request, options_);
    Metrics::Health& health = health_[owners.at(request.key)];
    std::shared_ptr<const Reading>& reading = readings_[request.key];
    const std::string& error = request.reading->error;
    ++health.requests;
    health.failures += !error.empty();
    if (!error.empty() && (!reading || reading->error != error)) Tell(error);
    reading = request.reading;
  }
}

void Collector::Summarize(const Owners& owners) {
  auto collection = std::make_shared<Collection>();
  Metrics metrics;
  for (size_t i = 0; i < followers_.size(); ++i) {
    Metrics::Health& health = health_[i];
    const std::vector<ProcessKey>& processes = followers_[i].processes();
    health.processes = processes.size();
    health.restarts = followers_[i].restarts();
    health.answering = std::ranges::count_if(processes, [&](const auto& key) {
      return owners.contains(key) && readings_.at(key)->snapshot;
    });
    metrics.AddTarget(followers_[i].target(), health);
  }
  for (const auto& [key, reading] : readings_) {
    metrics.Add(reading->metrics);
    collection->readings.push_back(reading);
  }
  collection->metrics = metrics.Text();
  collection_ = std::move(collection);
}

}  // namespace heldmem::reports
