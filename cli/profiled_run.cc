#include "cli/profiled_run.h"

#include <poll.h>

#include <cstdlib>
#include <exception>

#include "base/parse.h"
#include "cli/common/output.h"
#include "process/launch/child.h"
#include "process/launch/preload.h"
#include "process/launch/preload_check.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

std::string ChooseFolder(const Launch& options) {
  if (!options.folder.empty()) return options.folder;
  const std::string inherited(Trim(Variable("HELDMEM_DIR")));
  return inherited.empty() ? process::PrivateFolder() : inherited;
}

std::string ChoosePreload(const Launch& options) {
  std::string folder = process::InstalledLibraryFolder();
  if (!process::FitsInPreload(folder)) {
    folder = process::LinkLibraryFolder(folder, process::PrivateFolder());
  }
  return process::PreloadList(folder, options.backend, Variable("LD_PRELOAD"));
}

void SetIfGiven(const char* name, const std::string& value) {
  if (!value.empty() && setenv(name, value.c_str(), 1) != 0) {
    throw SystemError(std::string("cannot set ") + name);
  }
}

// Workers may end with their master, and write a moment after it.
void AwaitQuiet(const process::RunFolder& folder) {
  constexpr int kQuietMillis = 100, kMostRounds = 20;
  if (NowMillis(CLOCK_REALTIME) - folder.start_millis() < 1000) return;
  size_t files = ListFolder(folder.path()).size();
  for (int round = 0; round < kMostRounds; ++round) {
    poll(nullptr, 0, kQuietMillis);
    const size_t now = ListFolder(folder.path()).size();
    if (std::exchange(files, now) == now) return;
  }
}

}  // namespace

int RunProfiled(const Launch& launch,
                const std::function<void(const EndedRun&)>& report) {
  const std::string& name = launch.command.front();
  if (!launch.backend.empty() && process::UsesMusl(name)) {
    throw process::NeedsGlibc(launch.backend, name + " uses musl");
  }
  const std::string preload = ChoosePreload(launch);
  const process::RunFolder folder(ChooseFolder(launch));
  const std::optional<std::string> problem = process::FindPreloadProblem(name);
  SetIfGiven("LD_PRELOAD", preload);
  SetIfGiven("HELDMEM_DIR", folder.path());
  for (const auto& [variable, value] : launch.variables) {
    SetIfGiven(variable.c_str(), value);
  }
  if (problem) {
    Tell("warning: " + *problem + ", so the preload cannot profile it");
  }

  const process::Child child(launch.command);
  const int status = child.Wait();
  try {
    if (child.exec_error() != 0) {
      throw SystemError("cannot run " + name, child.exec_error());
    }
    AwaitQuiet(folder);
    const EndedRun run = {child.pid(), status,
                          CollectSnapshots(folder, child.pid())};
    for (const std::string& error : run.found.errors) {
      Tell("warning: skipping " + error);
    }
    report(run);
  } catch (const std::exception& error) {
    Tell(error.what());
  }
  return status;
}

}  // namespace heldmem::cli
