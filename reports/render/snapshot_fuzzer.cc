// Whatever the bytes, reading them either gives an Error or a snapshot that
// every report can show and that survives being written back.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "reports/findings/report.h"
#include "reports/render/formats.h"
#include "reports/snapshot/encoder.h"
#include "reports/snapshot/reader.h"
#include "reports/symbols/names.h"
#include "util/error.h"

namespace heldmem::reports {
namespace {

void Exercise(std::string_view bytes) {
  Snapshot snapshot;
  try {
    snapshot = DecodeSnapshot(bytes);
  } catch (const Error&) {
    return;
  }
  DemangleNames(snapshot);
  const Sink no_escapes = [](std::string_view text) {
    if (text.find('\x1b') != std::string_view::npos) std::abort();
  };
  const Analysis analysis = Analyze(snapshot);
  for (const View view : {View::kHeld, View::kPinned, View::kMapped}) {
    const Report report = ReportOn(analysis, view);
    RenderText(report, {.columns = 40}, no_escapes);
    RenderText(report, {.whole_stacks = true, .arenas = true}, no_escapes);
    RenderJson(report, no_escapes);
    RenderCollapsed(report.profile, no_escapes);
  }
  const Snapshot again = DecodeSnapshot(EncodeSnapshot(snapshot, View::kHeld));
  if (again.stacks != snapshot.stacks) std::abort();
}

}  // namespace
}  // namespace heldmem::reports

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  heldmem::reports::Exercise({reinterpret_cast<const char*>(data), size});
  return 0;
}
