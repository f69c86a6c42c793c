#include "cli/common/scanning.h"

#include <unistd.h>

#include <string>

#include "fmt/format.h"
#include "reports/render/scan_sentences.h"
#include "util/error.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

constexpr char kClearLine[] = "\r\x1b[K";

}  // namespace

ScanProgress::ScanProgress(pid_t pid)
    : pid_(pid),
      is_shown_(isatty(STDERR_FILENO) != 0 && Variable("TERM") != "dumb") {
  Watcher()(0);
}

ScanProgress::~ScanProgress() {
  if (is_shown_) WriteAll(STDERR_FILENO, kClearLine);
}

process::ScanWatcher ScanProgress::Watcher() const {
  return [this](uint64_t bytes) {
    if (!is_shown_) return;
    WriteAll(STDERR_FILENO,
             kClearLine +
                 ("Scanning a copy of process " + std::to_string(pid_)) +
                 (bytes == 0 ? "" : ": " + FormatSize(bytes) + " read"));
  };
}

void RequireView(const reports::Snapshot& snapshot, reports::View view) {
  if (HasView(snapshot, view)) return;
  if (view == reports::View::kLost) throw Error(reports::WhyNoProof(snapshot));
  throw Error(fmt::format(
      "the snapshot was cut short, so as not to hold up the program, and has "
      "no {} view",
      NameOf(view)));
}

}  // namespace heldmem::cli
