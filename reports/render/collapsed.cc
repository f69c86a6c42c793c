#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include "reports/render/formats.h"
#include "util/text.h"

namespace heldmem::reports {

void RenderCollapsed(const Profile& profile, const Sink& sink) {
  // Frames on different lines share a name, which may be long.
  std::unordered_map<const void*, std::string> escaped;
  std::vector<const std::string*> names;
  for (const Frame& frame : profile.frames) {
    const auto [entry, added] = escaped.try_emplace(frame.name.data());
    if (added) {
      entry->second = frame.name.empty() ? "[unnamed]" : Printable(frame.name);
      std::ranges::replace(entry->second, ';', ':');
    }
    names.push_back(&entry->second);
  }
  std::string line;
  for (const MergedTrace& trace : MergeTraces(profile, MergeBy::kName)) {
    line = trace.frames->empty() ? "[no stack];" : "";
    for (size_t i = trace.frames->size(); i-- > 0;) {
      line.append(*names[(*trace.frames)[i]]).push_back(';');
    }
    line.back() = ' ';
    sink(line.append(std::to_string(trace.tally.bytes)).append("\n"));
  }
}

}  // namespace heldmem::reports
