#include "cli/compare/trial.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <functional>

#include "cli/compare/memory_watch.h"
#include "cli/compare/output_log.h"
#include "cli/compare/snapshots.h"
#include "cli/compare/variants.h"
#include "process/launch/job.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

constexpr int64_t kPollMillis = 20;
constexpr int64_t kProbeMillis = 100;
constexpr int64_t kStartUpMillis = 1000;  // Where nothing says "ready".
constexpr int64_t kDefaultReadyMillis = 120'000;
constexpr int64_t kStopMillis = 3000;
constexpr int64_t kSettleMillis = 200;

// One that the caller ignores, as under nohup, is left ignored.
sigset_t Interruptions() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  return signals;
}

void Sleep(int64_t millis) {
  const sigset_t signals = Interruptions();
  const timespec time = {millis / 1000, millis % 1000 * 1'000'000};
  const int signal = sigtimedwait(&signals, nullptr, &time);
  if (signal > 0) throw Interruption{signal};
}

double Seconds(int64_t millis) { return static_cast<double>(millis) / 1000; }

template <typename Address>
bool Accepts(int family, const Address& address) {
  const Descriptor probe(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  constexpr timeval kPatience = {0, 200'000};
  setsockopt(probe.get(), SOL_SOCKET, SO_SNDTIMEO, &kPatience,
             sizeof kPatience);
  return connect(probe.get(), reinterpret_cast<const sockaddr*>(&address),
                 sizeof address) == 0;
}

bool IsOpenOnLoopback(uint16_t port) {
  return Accepts(
             AF_INET,
             sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}) ||
         Accepts(AF_INET6,
                 sockaddr_in6{AF_INET6, htons(port), 0, in6addr_loopback, 0});
}

Descriptor NoInput() {
  return Descriptor(open("/dev/null", O_RDONLY | O_CLOEXEC));
}

// Ends the trial early.
struct Failure {
  Status status;
  std::string problem;
  const OutputLog* log;
};

class Trial {
 public:
  Trial(const TrialPlan& plan, Progress& progress)
      : plan_(plan),
        workload_(plan.workload),
        progress_(progress),
        log_(plan.folder + "/output.log") {}

  Run Perform() {
    try {
      Start();
      workload_.IsServer() ? MeasureServer() : MeasureCommand();
    } catch (const Failure& failure) {
      run_.status = failure.status;
      run_.problem = failure.problem;
      run_.last_output = failure.log->LastLines();
    }
    const double peak = std::max({static_cast<double>(watch_.peak()),
                                  run_.Get(Figure::kPeakRss).value_or(0),
                                  run_.Get(Figure::kFinalRss).value_or(0)});
    run_.figures.erase(Figure::kPeakRss);
    if (peak > 0) run_.figures[Figure::kPeakRss] = peak;
    run_.processes = watch_.most_processes();
    run_.rss_over_time = watch_.points();
    return run_;
  }

 private:
  void Start() {
    Variables environment = plan_.environment;
    environment["HELDMEM_DIR"] = plan_.folder;
    Descriptor input;
    if (workload_.IsServer()) {
      if (workload_.ready_port != 0 && IsOpenOnLoopback(workload_.ready_port)) {
        throw Error("port " + std::to_string(workload_.ready_port) +
                    " is open before the server has started");
      }
      // Some servers stop at the end of their input.
      int ends[2];
      if (pipe2(ends, O_CLOEXEC) != 0) throw SystemError("cannot make a pipe");
      input = Descriptor(ends[0]);
      open_input_ = Descriptor(ends[1]);
    } else {
      environment["HELDMEM_AT_EXIT"] = "1";
      // Only a file can be read again by each run.
      input = OpenRegularFile("/proc/self/fd/0");
      lseek(input.get(), lseek(STDIN_FILENO, 0, SEEK_CUR), SEEK_SET);
      if (!input) input = NoInput();
    }
    start_millis_ = NowMillis();
    job_.emplace(workload_.command, environment, input.get(), log_.fd());
  }

  void MeasureCommand() {
    if (!WaitFor("running", plan_.limit_millis,
                 [this] { return job_->ending().has_value(); })) {
      throw TimedOut("did not end", plan_.limit_millis, log_);
    }
    const process::Ending ending = *job_->ending();
    const process::Usage usage = job_->Finish();
    run_.figures[Figure::kPeakRss] = static_cast<double>(usage.largest_peak);
    CheckSize(usage.largest_peak);
    CheckEnding(ending);
    run_.figures[Figure::kCpu] = usage.cpu_seconds;
    run_.figures[Figure::kWall] = Seconds(ending.millis);
    ReadExitSnapshots(plan_.variant, watch_, plan_.folder, run_);
    if (const auto bytes = run_.Get(Figure::kFinalRss)) {
      watch_.AddPoint({std::max(Seconds(ending.millis), last_reading_seconds_),
                       static_cast<uint64_t>(*bytes)});
    }
  }

  void MeasureServer() {
    AwaitReadiness();
    const int64_t ready_millis = NowMillis();
    if (!workload_.load.empty()) {
      ApplyLoad();
    } else {
      Pass("running", workload_.duration_millis);
      run_.figures[Figure::kWall] = Seconds(
          NowMillis() -
          (workload_.duration_millis > 0 ? ready_millis : start_millis_));
    }
    run_.figures[Figure::kFinalRss] = static_cast<double>(Observe().total);

    const int64_t idle_from = NowMillis();
    run_.idle_from_seconds = Seconds(idle_from - start_millis_);
    Pass("idling", workload_.IdleMillis());
    // The snapshots come last, so that they cannot change these.
    const process::TreeMemory memory = Observe();
    if (workload_.IdleMillis() > 0) {
      run_.figures[Figure::kIdleRss] = static_cast<double>(memory.total);
    }
    run_.figures[Figure::kCpu] =
        process::CpuSecondsOfDescendants(job_->keeper());
    ReadLiveSnapshots(plan_.variant, memory, NowMillis() - idle_from,
                      plan_.folder, run_);

    job_->Signal(SIGTERM);
    const int64_t deadline = NowMillis() + kStopMillis;
    while (!job_->IsOver() && NowMillis() < deadline) Sleep(kPollMillis / 4);
  }

  void AwaitReadiness() {
    if (!workload_.HasReadyCheck()) {
      if (!workload_.load.empty()) Pass("starting", kStartUpMillis);
      return;
    }
    const int64_t limit =
        workload_.timeout_millis > 0 ? plan_.limit_millis : kDefaultReadyMillis;
    bool said_so = workload_.ready_text.empty();
    const auto is_ready = [&] {
      said_so = said_so || log_.HasNew(workload_.ready_text);
      return said_so &&
             (workload_.ready_port == 0 ||
              IsOpenOnLoopback(workload_.ready_port)) &&
             (workload_.ready_command.empty() || ProbeSucceeded());
    };
    if (!WaitFor("waiting until it is ready", limit, is_ready)) {
      throw TimedOut("was not ready", limit, log_);
    }
  }

  bool ProbeSucceeded() {
    if (!helper_ && NowMillis() >= next_probe_millis_) {
      StartHelper(workload_.ready_command, "ready.log");
    }
    if (!helper_ || !helper_->ending()) return false;
    const bool succeeded = helper_->ending()->wait_status == 0;
    helper_.reset();
    next_probe_millis_ = NowMillis() + kProbeMillis;
    return succeeded;
  }

  void ApplyLoad() {
    StartHelper(workload_.load, "load.log");
    const bool is_timed = workload_.duration_millis > 0;
    const int64_t limit =
        is_timed ? workload_.duration_millis : plan_.limit_millis;
    WaitFor("under load", limit,
            [this] { return helper_->ending().has_value(); });
    const std::optional<process::Ending> ending = helper_->ending();
    helper_.reset();
    if (!ending && !is_timed) {
      throw TimedOut("the load did not end", limit, *helper_log_);
    }
    if (ending && ending->wait_status != 0) {
      // If the server is dying, that is the news.
      Pass("under load", kSettleMillis);
      throw Failure{Status::kFailed, "the load " + Describe(*ending),
                    &*helper_log_};
    }
    run_.figures[Figure::kWall] = Seconds(ending ? ending->millis : limit);
  }

  // It runs as the caller would run it: without the variant or the preload.
  void StartHelper(const std::string& script, const char* log_name) {
    helper_log_.emplace(plan_.folder + "/" + log_name);
    helper_.emplace(std::vector<std::string>{"/bin/sh", "-c", script},
                    OwnEnvironment(), NoInput().get(), helper_log_->fd());
  }

  // Watches the job until `done`, or returns false after `millis`.
  bool WaitFor(std::string_view phase, int64_t millis,
               const std::function<bool()>& done) {
    const int64_t deadline = NowMillis() + millis;
    for (int64_t next_reading = 0; !done();) {
      const int64_t now = NowMillis();
      if (now >= deadline) return false;
      log_.Bound();
      if (helper_log_) helper_log_->Bound();
      if (now >= next_reading && now > start_millis_ + kPollMillis / 2) {
        // Reading PSS is slow, and may take a twentieth of one CPU.
        constexpr int64_t kRest = 20;
        const int64_t before = NowMillis(CLOCK_THREAD_CPUTIME_ID);
        progress_.Update(phase, Observe().total);
        next_reading =
            now + kRest * (NowMillis(CLOCK_THREAD_CPUTIME_ID) - before);
      }
      Sleep(std::min(kPollMillis, deadline - now));
    }
    return true;
  }

  void Pass(std::string_view phase, int64_t millis) {
    WaitFor(phase, millis, [] { return false; });
  }

  process::TreeMemory Observe() {
    process::TreeMemory memory = process::MeasureDescendants(job_->keeper());
    last_reading_seconds_ = Seconds(NowMillis() - start_millis_);
    watch_.Add(last_reading_seconds_, memory);
    CheckSize(memory.total);
    if (!workload_.IsServer()) return memory;
    // It may be dying. The keeper will soon know how.
    const int64_t deadline = NowMillis() + kStopMillis;
    while (memory.resident.empty() && !job_->IsOver() &&
           NowMillis() < deadline) {
      Sleep(kPollMillis);
      memory = process::MeasureDescendants(job_->keeper());
    }
    // A daemon's first process ends at once, and well.
    if (const std::optional<process::Ending> ending = job_->ending()) {
      CheckEnding(*ending);
    }
    if (memory.resident.empty()) {
      throw Failure{Status::kFailed, "ended before it could be measured",
                    &log_};
    }
    return memory;
  }

  void CheckSize(uint64_t resident) const {
    if (workload_.max_rss == 0 || resident <= workload_.max_rss) return;
    throw Failure{Status::kOutOfMemory,
                  "went past --max-rss " + FormatSize(workload_.max_rss),
                  &log_};
  }

  void CheckEnding(const process::Ending& ending) const {
    if (ending.exec_error != 0) {
      throw SystemError("cannot run " + workload_.command[0],
                        ending.exec_error);
    }
    const int status = ending.wait_status;
    if (status == 0) return;
    // A shell reports a child's fatal signal as 128 plus its number.
    const int signal =
        WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
    if (signal == SIGKILL && process::CountMemoryKills() > memory_kills_) {
      throw Failure{Status::kOutOfMemory, "was killed for lack of memory",
                    &log_};
    }
    throw Failure{WIFSIGNALED(status) ? Status::kCrashed : Status::kFailed,
                  Describe(ending), &log_};
  }

  static std::string Describe(const process::Ending& ending) {
    const int status = ending.wait_status;
    if (!WIFSIGNALED(status)) {
      return "exited with status " + std::to_string(WEXITSTATUS(status));
    }
    return "was killed by signal " + std::to_string(WTERMSIG(status)) + " (" +
           strsignal(WTERMSIG(status)) + ")";
  }

  static Failure TimedOut(const std::string& what, int64_t millis,
                          const OutputLog& log) {
    return {Status::kTimedOut,
            what + " within " + FormatDuration(millis) + " (see --timeout)",
            &log};
  }

  const TrialPlan& plan_;
  const Workload& workload_;
  Progress& progress_;
  const std::optional<uint64_t> memory_kills_ = process::CountMemoryKills();
  OutputLog log_;
  Descriptor open_input_;
  std::optional<process::Job> job_;
  std::optional<OutputLog> helper_log_;
  std::optional<process::Job> helper_;  // The readiness probe, or the load.
  int64_t start_millis_ = 0;
  int64_t next_probe_millis_ = 0;
  double last_reading_seconds_ = 0;
  MemoryWatch watch_;
  Run run_;
};

}  // namespace

void DeferInterruptions() {
  const sigset_t signals = Interruptions();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

Run RunTrial(const TrialPlan& plan, Progress& progress) {
  Sleep(0);
  return Trial(plan, progress).Perform();
}

}  // namespace heldmem::cli
