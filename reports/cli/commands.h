// The subcommands. Each returns its exit status, or throws Error.

#ifndef HELDMEM_REPORTS_CLI_COMMANDS_H_
#define HELDMEM_REPORTS_CLI_COMMANDS_H_

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "reports/render/text_report.h"
#include "reports/snapshot/view.h"

namespace heldmem::reports {

inline constexpr int64_t kDefaultTimeoutMillis = 30'000;

// An empty string means that the flag was not given.
struct RunOptions {
  std::string backend;
  std::string folder;
  std::string sample;
  std::string every;
  std::vector<std::string> command;
};
int RunCommand(const RunOptions& options);

struct EnvOptions {
  std::string backend;
};
int EnvCommand(const EnvOptions& options);

struct SnapshotOptions {
  pid_t pid = 0;
  int64_t timeout_millis = kDefaultTimeoutMillis;
};
int SnapshotCommand(const SnapshotOptions& options);

enum class Format { kText, kJson, kCollapsed, kPprof };

struct TrimOptions {
  pid_t pid = 0;
  Format format = Format::kText;  // Or JSON.
  int64_t timeout_millis = kDefaultTimeoutMillis;
};
int TrimCommand(const TrimOptions& options);

struct ReportOptions {
  std::string source;
  View view = View::kHeld;
  Format format = Format::kText;
  std::string output = "-";
  size_t top = TextOptions().top;
  bool whole_stacks = false;
  bool arenas = false;
  std::vector<std::string> debug_folders;
  int64_t timeout_millis = kDefaultTimeoutMillis;
};
int ReportCommand(const ReportOptions& options);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_CLI_COMMANDS_H_
