#include "process/proc.h"

#include <fcntl.h>

#include "reports/util/file.h"
#include "reports/util/text.h"

namespace heldmem::reports {

std::string ReadProc(const std::string& path) {
  constexpr size_t kMaxBytes = 1 << 30;
  const Descriptor file(open(("/proc/" + path).c_str(), O_RDONLY | O_CLOEXEC));
  return ReadUpTo(file, kMaxBytes).value_or("");
}

ProcessStat ParseStat(std::string_view text) {
  // Counted from after the name, which may hold anything.
  enum Field {
    kState = 0,
    kOwn = 11,
    kReaped = 13,
    kThreads = 17,
    kStart = 19
  };
  const std::vector<std::string_view> fields =
      Split(text.substr(text.rfind(')') + 1), " ");
  if (fields.size() <= kStart) return {};
  const auto number = [&fields](size_t field) {
    return ParseNumber(fields[field]).value_or(0);
  };
  const bool is_zombie = fields[kState] == "Z" || fields[kState] == "X";
  return {.is_alive = !is_zombie || number(kThreads) > 1,
          .own_ticks = number(kOwn) + number(kOwn + 1),
          .reaped_ticks = number(kReaped) + number(kReaped + 1),
          .start_ticks = number(kStart)};
}

}  // namespace heldmem::reports
