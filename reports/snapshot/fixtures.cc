#include "reports/snapshot/fixtures.h"

#include <algorithm>

#include "schema/format.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

Location ParseFrame(Snapshot& snapshot, std::string_view text) {
  Location location;
  Line& line = location.lines.emplace_back();
  const size_t at = text.find('@');
  if (at != std::string_view::npos) {
    const size_t colon = text.rfind(':');
    line.file = snapshot.strings.Intern(text.substr(at + 1, colon - at - 1));
    line.number = ParseNumber(text.substr(colon + 1)).value();
  }
  std::string_view name = text.substr(0, at);
  const size_t origin_end = std::min(name.find('!'), name.find("+0x"));
  const std::string_view origin =
      origin_end == name.npos ? "" : name.substr(0, origin_end);
  const bool stripped = !origin.empty() && name[origin_end] == '+';
  if (!origin.empty() && !stripped) name.remove_prefix(origin_end + 1);
  line.name = line.symbol = snapshot.strings.Intern(name);
  if (origin == "java") {
    location.kind = FrameKind::kJava;
  } else if (origin == "perf" || name == kGeneratedCodeName) {
    location.kind = FrameKind::kGenerated;
  } else if (name.starts_with('[')) {
    location.kind =
        name.starts_with("[thread ") ? FrameKind::kThread : FrameKind::kMarker;
  } else if (!origin.empty()) {
    if (stripped) location.kind = FrameKind::kStripped;
    location.mapping = snapshot.mappings.size();
    snapshot.mappings.emplace_back().path =
        snapshot.strings.Intern(std::string("/lib/").append(origin));
  } else {
    location.mapping = 0;
  }
  return location;
}

}  // namespace

Snapshot EmptySnapshot() {
  Snapshot snapshot;
  snapshot.uptime_nanos = 11'520'000'000'000;
  snapshot.process.program = "demo";
  snapshot.process.pid = 42;
  snapshot.process.instances = 1;
  snapshot.process.reason = "signal";
  snapshot.process.resident_bytes = 200 << 20;
  snapshot.allocator.name = "glibc";
  snapshot.allocator.version = "2.36";
  snapshot.mappings.emplace_back().path = snapshot.strings.Intern("/bin/demo");
  return snapshot;
}

Stack& AddStack(Snapshot& snapshot, const std::vector<std::string>& frames,
                uint64_t bytes) {
  Stack& stack = snapshot.stacks.emplace_back();
  for (const std::string& frame : frames) {
    stack.locations.push_back(snapshot.locations.size());
    snapshot.locations.push_back(ParseFrame(snapshot, frame));
  }
  stack.held = stack.peak = {1, bytes, 0, bytes};
  stack.allocated = {2, 2 * bytes, 0, 2 * bytes};
  return stack;
}

}  // namespace heldmem::reports
