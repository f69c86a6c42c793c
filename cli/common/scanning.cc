#include "cli/common/scanning.h"

#include <unistd.h>

#include <string>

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

void RequireProof(const reports::Snapshot& snapshot) {
  if (!reports::HasProof(snapshot)) throw Error(reports::WhyNoProof(snapshot));
}

}  // namespace heldmem::cli
