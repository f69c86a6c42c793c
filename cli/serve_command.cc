#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "base/parse.h"
#include "cli/commands.h"
#include "cli/common/output.h"
#include "cli/serve/pages.h"
#include "process/proc.h"
#include "util/error.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

constexpr size_t kMaxTopSites = 100;

struct ServeOptions {
  Address address;
  CollectorOptions collecting;
  std::vector<std::pair<process::Follower::Kind, std::string>> targets;
};

int Serve(const ServeOptions& options) {
  // Each process that is served takes a descriptor.
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  if (options.targets.size() > kMaxProcesses) {
    throw UsageError("at most " + FormatCount(kMaxProcesses, "target") +
                     " can be served");
  }
  std::vector<process::Follower> followers;
  followers.reserve(options.targets.size());
  for (const auto& [kind, target] : options.targets) {
    followers.emplace_back(kind, target);
  }
  // Nothing needs saving. As PID 1, we would ignore these without a handler.
  for (const int number : {SIGINT, SIGTERM}) {
    signal(number, [](int) { _exit(0); });
  }
  Collector collector(std::move(followers), options.collecting);
  Pages pages(collector);
  ServeHttp(
      options.address,
      [&pages](const HttpRequest& request) { return pages.Answer(request); },
      [](const Address& address) {
        Tell("serving /metrics and /debug/pprof/heap on http://" +
             address.Text());
      });
}

Option TargetOption(process::Follower::Kind kind, std::string names,
                    std::string placeholder, std::string help,
                    std::string expected, ServeOptions& options) {
  const auto accept = [kind, &options](std::string text) {
    if (kind != process::Follower::Kind::kName &&
        kind != process::Follower::Kind::kPidFile) {
      const std::optional<pid_t> pid = process::ParsePid(Trim(text));
      text = pid ? std::to_string(*pid) : "";
    } else if (kind == process::Follower::Kind::kName) {
      text = std::string(BaseName(Trim(text)));
    }
    const auto is_same = [&text](const auto& t) { return t.second == text; };
    if (std::ranges::none_of(options.targets, is_same)) {
      options.targets.emplace_back(kind, text);
    }
    return !text.empty();
  };
  return Repeating({std::move(names), std::move(placeholder), std::move(help),
                    std::move(expected), accept});
}

}  // namespace

Command ServeCommand() {
  const auto options = std::make_shared<ServeOptions>();
  CollectorOptions& collecting = options->collecting;
  return {
      .name = "serve",
      .summary = "Serve metrics and profiles of running processes over HTTP",
      .usage = "[OPTIONS] [PID...]",
      .examples = {"heldmem serve", "heldmem serve 1234",
                   "heldmem serve --listen :9747 --name java"},
      .options =
          {
              TargetOption(process::Follower::Kind::kPid, "PID", "",
                           "A process, and then its successor if it is "
                           "restarted (default: every profiled one)",
                           "a process id", *options),
              TargetOption(process::Follower::Kind::kName, "--name", "NAME",
                           "Every profiled process of this name, now or later",
                           "a program's name", *options),
              TargetOption(process::Follower::Kind::kPidFile, "--pid-file",
                           "FILE", "Whichever process this file names",
                           "a file", *options),
              TargetOption(process::Follower::Kind::kTree, "--tree", "PID",
                           "This process and its descendants, now or later",
                           "a process id", *options),
              TargetOption(process::Follower::Kind::kCgroup, "--cgroup", "PID",
                           "Every profiled process in this one's memory cgroup",
                           "a process id", *options),
              {"--listen", "ADDR",
               "PORT, HOST:PORT, or :PORT for every interface (default: " +
                   options->address.Text() + ")",
               "a port, or an address such as 127.0.0.1:9747",
               [options](const std::string& text) {
                 const std::optional<Address> address = ParseAddress(text);
                 if (address) options->address = *address;
                 return address.has_value();
               }},
              DurationOption(
                  "--interval",
                  "The least time between two snapshots of a process "
                  "(default: 10s)",
                  collecting.interval_millis),
              DurationOption("--timeout",
                             "How long to wait for a process (default: 5s)",
                             collecting.timeout_millis),
              {"--top", "N", "Sites to name in the metrics (default: 10)",
               "a number from 0 to " + std::to_string(kMaxTopSites),
               [&collecting](const std::string& text) {
                 collecting.top_sites =
                     ParseNumber(Trim(text)).value_or(SIZE_MAX);
                 return collecting.top_sites <= kMaxTopSites;
               }},
              OwnOption(collecting.naming),
              SkipOption(collecting.naming),
              DebugFolderOption(collecting.debug_folders),
          },
      .run = [options] { return Serve(*options); }};
}

}  // namespace heldmem::cli
