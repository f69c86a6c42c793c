// The input is an environment, one entry to a line. Each line is also given to
// every other parser of text that the library has.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "allocator/host/settings.h"
#include "allocator/snapshot/disk_budget.h"
#include "base/parse.h"

namespace heldmem {
namespace {

size_t complaints = 0;

void Require(bool condition) {
  if (!condition) std::abort();
}

template <typename T>
void RequireRoundTrip(std::optional<T> (*parse)(std::string_view),
                      std::string_view text, const char* unit) {
  const std::optional<T> value = parse(text);
  Require(!value || parse(std::to_string(*value) + unit) == value);
}

void ParseValue(std::string_view text) {
  RequireRoundTrip(ParseSize, text, "");
  RequireRoundTrip(ParseMillis, text, "ms");
  RequireRoundTrip(ParseSignal, text, "");
  RequireRoundTrip(ParseSwitch, text, "");
  Require(ParseSampleInterval(text).value_or(0) <= kMaxSampleInterval);
  Require(!ListNames(text, "java") || text.find("java") != text.npos);
  if (const std::optional<SnapshotName> name = ParseSnapshotName(text)) {
    Require(text.starts_with(std::string(name->program) + '-'));
    Require(text.ends_with('-' + std::string(NameOf(name->reason)) + ".pb.gz"));
  }
}

void Exercise(std::string_view input) {
  // Each in a block of its own size, so that reading past one is caught.
  std::vector<std::vector<char>> entries;
  std::vector<const char*> environment;
  while (!input.empty()) {
    const std::string_view line = TakeField(input, "\n");
    std::vector<char>& entry = entries.emplace_back(line.size() + 1);
    std::ranges::copy(line, entry.begin());
    environment.push_back(entry.data());
    ParseValue(line.substr(line.find('=') + 1));
    IsAllocatorSetting(line);
  }
  environment.push_back(nullptr);

  complaints = 0;
  const Settings settings =
      ParseSettings(environment.data(), [](std::string_view line) {
        Require(line.starts_with("HELDMEM_"));
        ++complaints;
      });
  Require(complaints <= entries.size());
  Require(settings.sample_interval <= kMaxSampleInterval);
  Require(settings.every_millis == 0 || settings.every_millis >= 10);
  Require(settings.signal >= 0 && settings.signal <= SIGRTMAX &&
          settings.signal != SIGKILL && settings.signal != SIGSEGV);
  Require(settings.folder.size() < sizeof(Path));
}

}  // namespace
}  // namespace heldmem

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  heldmem::Exercise({reinterpret_cast<const char*>(data), size});
  return 0;
}
