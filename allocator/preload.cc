// The constructor of the library that is preloaded.

#include "allocator/host/bootstrap.h"
#include "allocator/host/host.h"
#include "allocator/host/placement.h"
#include "allocator/startup.h"
#include "base/log.h"
#include "platform/loader/launch.h"

namespace heldmem {
namespace {

[[gnu::constructor]] void StartPreloaded() {
  Bootstrap();
  StopHidingFromSanitizer();
  if (!ThisHost().is_wanted) return;
  RememberStderr();
  ReportPlacement();
  if (!ThisHost().profiling) return;
  ParseSettings(ThisLaunch().environment, LogLine);
  RunLatePhases();
}

}  // namespace
}  // namespace heldmem
