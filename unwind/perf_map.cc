#include "unwind/perf_map.h"

#include <algorithm>

#include "base/clock.h"
#include "base/text.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

constexpr std::string_view kSpaces = " \t\r";

// Longer lines are skipped.
constexpr size_t kLongestLine = 32 << 10;

std::optional<uint64_t> TakeHex(std::string_view& line) {
  line = SkipSpaces(line);
  std::string_view digits = TakeField(line, kSpaces);
  if (digits.starts_with("0x") || digits.starts_with("0X")) {
    digits.remove_prefix(2);
  }
  return ParseHex(digits);
}

// Leaves in each query the offset and the length of its name in the file, in
// `symbol_size` and `name`.
void MatchEntries(const File& map, std::span<SymbolQuery> queries,
                  std::span<char> buffer, NameSink& sink) {
  bool inside_long_line = false;
  for (uint64_t offset = 0; !sink.HasEnded();) {
    const std::string_view chunk = map.ReadAt(offset, buffer);
    const size_t whole = chunk.rfind('\n') + 1;
    for (std::string_view rest = Prefix(chunk, whole); !rest.empty();) {
      const std::optional<PerfMapEntry> entry =
          ParsePerfMapLine(TakeField(rest, "\n"));
      if (std::exchange(inside_long_line, false) || !entry) continue;
      for (auto query = std::ranges::lower_bound(queries, entry->start, {},
                                                 &SymbolQuery::address);
           query != queries.end() &&
           query->address - entry->start < entry->size;
           ++query) {
        query->symbol_size = offset + (entry->name.data() - chunk.data());
        query->name = entry->name.size();
      }
    }
    if (chunk.size() < buffer.size()) return;
    inside_long_line = whole == 0;
    offset += whole == 0 ? chunk.size() : whole;
  }
}

}  // namespace

std::optional<PerfMapEntry> ParsePerfMapLine(std::string_view line) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (line.starts_with(kByteOrderMark)) {
    line.remove_prefix(kByteOrderMark.size());
  }
  const std::optional<uint64_t> start = TakeHex(line);
  const std::optional<uint64_t> size = TakeHex(line);
  line = SkipSpaces(line);
  const std::string_view name =
      Prefix(line, line.find_last_not_of(kSpaces) + 1);
  if (!start || !size || name.empty()) return std::nullopt;
  return PerfMapEntry{*start, *size, name};
}

File OpenPerfMap(uint64_t process_start_wall_nanos) {
  const Text<40> path("/tmp/perf-", Decimal{static_cast<uint64_t>(ProcessId())},
                      ".map");
  File map = File::Open(path.c_str(), O_RDONLY | O_NOFOLLOW);
  struct stat info = {};
  // File times can be as coarse as seconds.
  constexpr int kSlackSeconds = 2;
  if (map && map.Stat(&info) && S_ISREG(info.st_mode) &&
      (info.st_uid == 0 || info.st_uid == Syscall(SYS_geteuid)) &&
      (info.st_mtime + kSlackSeconds) * kNanosPerSecond >=
          process_start_wall_nanos) {
    return map;
  }
  return {};
}

void NameFromPerfMap(const File& map, std::span<SymbolQuery> queries,
                     NameSink& sink) {
  std::ranges::sort(queries, {}, &SymbolQuery::address);
  char buffer[kLongestLine];
  if (map) MatchEntries(map, queries, buffer, sink);
  for (const SymbolQuery& query : queries) {
    if (sink.HasEnded()) return;
    const size_t size = std::min<size_t>(query.name, kLongestName);
    sink.OnName(query.tag, map.ReadAt(query.symbol_size, {buffer, size}));
  }
}

}  // namespace heldmem
