// attach, and detach.

#include "process/attach/attach.h"

#include <unistd.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/common/live_service.h"
#include "cli/common/output.h"
#include "fmt/format.h"
#include "process/launch/preload.h"
#include "process/request.h"
#include "schema/attach.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

struct AttachCommandOptions {
  pid_t pid = 0;
  std::optional<process::Scope> scope;
  std::string sample, every, folder;
  process::AttachOptions attach;
};

// `act` returns a line for the user, or nothing if that process of a service is
// not one to act on.
int ForEachTarget(
    AttachCommandOptions& options,
    const std::function<std::string(const process::Target&)>& act) {
  RequirePidOrScope("PID", options.pid != 0, options.scope);
  options.attach.timeout_millis =
      TimeoutOrDefault(options.attach.timeout_millis);
  options.attach.library =
      fmt::format("{}/heldmem/{}.so", process::InstalledLibraryFolder(),
                  attach::kLibraryStem);
  if (!options.scope) return Print(act(process::Target(options.pid)));
  const std::vector<process::ListedProcess> all =
      process::ListProcesses(*options.scope);
  if (all.empty()) throw Error("no process is named " + options.scope->name);
  int status = 0;
  for (const process::ListedProcess& listed : all) {
    try {
      if (listed.pid != getpid()) Print(act(process::Target(listed.pid)));
    } catch (const Error& error) {
      if (!process::ReadStat(listed.pid).is_alive) continue;
      Tell(error.what());
      status = 1;
    }
  }
  return status;
}

std::string NameOfTarget(const process::Target& target) {
  return fmt::format(
      "{} (pid {})",
      Printable(process::ReadStatus(std::to_string(target.pid())).name),
      target.pid());
}

int AttachToAll(AttachCommandOptions& options) {
  if (options.folder.find('\n') != std::string::npos) {
    throw UsageError("--dir: a folder's name cannot have a line break");
  }
  const std::string folder =
      options.folder.empty()
          ? ""
          : std::filesystem::absolute(options.folder).string();
  options.attach.settings = {"HELDMEM_SAMPLE=" + options.sample,
                             "HELDMEM_EVERY=" + options.every,
                             "HELDMEM_DIR=" + folder};
  return ForEachTarget(options, [&](const process::Target& target) {
    // A process that was forked meanwhile has it from its parent.
    if (options.scope && target.HasPreload() == true) {
      return NameOfTarget(target) + " is profiled already.\n";
    }
    const std::string warning = process::Attach(target, options.attach);
    if (!warning.empty()) Tell("warning: " + warning);
    try {
      // It begins the timeline, and takes the measure of the older memory.
      process::RequestSnapshotBytes(target, options.attach.timeout_millis);
    } catch (const Error& error) {
      Tell(std::string("warning: ") + error.what());
    }
    return fmt::format("Attached to {}. Try `heldmem report {}`.\n",
                       NameOfTarget(target), target.pid());
  });
}

int DetachFromAll(AttachCommandOptions& options) {
  return ForEachTarget(options, [&](const process::Target& target) {
    if (options.scope && !process::IsAttached(target)) return std::string();
    process::Detach(target, options.attach);
    return fmt::format("Detached from {}.\n", NameOfTarget(target));
  });
}

}  // namespace

Command AttachCommand() {
  const auto options = std::make_shared<AttachCommandOptions>();
  return {.name = "attach",
          .summary = "Start profiling a process that is already running",
          .usage = "[OPTIONS] PID",
          .examples =
              {"heldmem attach 4242",
               "heldmem attach --every 5m --dir /var/tmp/snaps --name nginx"},
          .options = Concatenated(
              {PidArgument(options->pid), SampleOption(options->sample),
               EveryOption(options->every),
               TextOption("--dir", "D",
                          "Where snapshots go, as the process sees it "
                          "(default: a private folder in /tmp)",
                          "a folder", options->folder),
               FlagOption("--despite-seccomp",
                          "Go on though its seccomp filter cannot be read, or "
                          "could kill it",
                          options->attach.despite_seccomp),
               TimeoutOption(options->attach.timeout_millis)},
              ScopeOptions(options->scope)),
          .run = [options] { return AttachToAll(*options); }};
}

Command DetachCommand() {
  const auto options = std::make_shared<AttachCommandOptions>();
  return {
      .name = "detach",
      .summary = "Stop profiling a process that was attached to",
      .usage = "[OPTIONS] PID",
      .examples = {"heldmem detach 4242"},
      .options = Concatenated({PidArgument(options->pid),
                               TimeoutOption(options->attach.timeout_millis)},
                              ScopeOptions(options->scope)),
      .run = [options] { return DetachFromAll(*options); }};
}

}  // namespace heldmem::cli
