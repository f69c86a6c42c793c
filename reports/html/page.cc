#include "reports/html/page.h"

namespace heldmem::reports {

void WritePage(std::string_view json, const Sink& sink) {
  sink(kBeforeData);
  // Only "<" can end a script or start a comment, and in JSON it can only be in
  // a string, where an escape reads the same.
  for (size_t at = 0; (at = json.find('<')) != std::string_view::npos;) {
    sink(json.substr(0, at));
    sink("\\u003c");
    json.remove_prefix(at + 1);
  }
  sink(json);
  sink(kAfterData);
}

}  // namespace heldmem::reports
