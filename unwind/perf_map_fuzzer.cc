// Whatever a perf map holds, reading it in pieces gives the names that a plain
// pass over its lines does.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory_file.h"
#include "unwind/perf_map.h"

namespace heldmem {
namespace {

std::vector<PerfMapEntry> WholeEntries(std::string_view text) {
  std::vector<PerfMapEntry> entries;
  while (text.find('\n') != std::string_view::npos) {
    if (const auto entry = ParsePerfMapLine(TakeField(text, "\n"))) {
      entries.push_back(*entry);
    }
  }
  return entries;
}

struct Checker final : NameSink {
  void OnName(FrameId frame, std::string_view name) override {
    const uint64_t address = addresses[frame];
    std::string_view expected;
    for (const PerfMapEntry& entry : entries) {
      if (address >= entry.start && address - entry.start < entry.size) {
        expected = Prefix(entry.name, kLongestName);
      }
    }
    if (name != expected) std::abort();
  }

  std::vector<PerfMapEntry> entries;
  std::vector<uint64_t> addresses = {0, UINT64_MAX};
};

void Exercise(std::string_view input) {
  // A line of padding puts the middle of the input at the end of a read.
  constexpr size_t kRead = 32 << 10;
  if (input.size() >= kRead) return;
  const std::string text =
      std::string(kRead - input.size() / 2 - 1, '#').append("\n").append(input);
  Checker checker;
  checker.entries = WholeEntries(input);
  for (const PerfMapEntry& entry : checker.entries) {
    if (checker.addresses.size() > 30) break;
    checker.addresses.push_back(entry.start);
    checker.addresses.push_back(entry.start + entry.size);
  }
  std::vector<SymbolQuery> queries(checker.addresses.size());
  for (uint32_t i = 0; i < queries.size(); ++i) {
    queries[i] = {.address = checker.addresses[i], .tag = i};
  }
  NameFromPerfMap(FileHolding(text), queries, checker);
}

}  // namespace
}  // namespace heldmem

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  heldmem::Exercise({reinterpret_cast<const char*>(data), size});
  return 0;
}
