#include "allocator/host/settings.h"

#include <algorithm>

#include "base/parse.h"

namespace heldmem {
namespace {

constexpr uint64_t kShortestPeriodMillis = 10;
// Keeps deadlines from overflowing.
constexpr uint64_t kLongestPeriodMillis = UINT64_MAX / 4;
constexpr size_t kLongestFolder = 3800;

struct Variable {
  std::string_view name;
  std::string_view expected;
  // Returns false, and changes nothing, if `value` is bad.
  bool (*apply)(std::string_view value, Settings& settings);
};

template <typename T>
bool Assign(std::optional<T> value, T& field) {
  if (value) field = *value;
  return value.has_value();
}

template <uint64_t Settings::* kField>
bool ApplyPeriod(std::string_view value, Settings& settings) {
  const std::optional<uint64_t> millis =
      ParseSwitch(value) == false ? 0 : ParseMillis(value);
  // "0.5ms" rounds to zero too, but does not mean never.
  const bool never =
      millis == 0 && value.find_first_of("123456789") == value.npos;
  return (never || (millis >= kShortestPeriodMillis &&
                    millis <= kLongestPeriodMillis)) &&
         Assign(millis, settings.*kField);
}

bool ApplyLimit(std::string_view value, Settings& settings) {
  if (Assign(ParseSwitch(value), settings.watch_limit)) return true;
  // Anything less is a size without its unit.
  constexpr uint64_t kLeast = uint64_t{1} << 20;
  const std::optional<uint64_t> bytes = ParseSize(value);
  return bytes >= kLeast && Assign(bytes, settings.limit_bytes);
}

bool SpellsWord(std::string_view value, std::string_view word) {
  return std::ranges::equal(value, word, [](char typed, char letter) {
    return (typed | 0x20) == letter;
  });
}

bool ApplyPython(std::string_view value, Settings& settings) {
  if (SpellsWord(value, "frames")) {
    settings.python = PythonDetail::kFrames;
    return true;
  }
  const std::optional<bool> on = ParseSwitch(value);
  if (on) settings.python = *on ? PythonDetail::kObjects : PythonDetail::kOff;
  return on.has_value();
}

bool ApplyFolder(std::string_view value, Settings& settings) {
  size_t size = value.size();
  if (value.starts_with('~')) {
    // Another user's home cannot be looked up without the heap.
    if (settings.home.empty() || (size > 1 && value[1] != '/')) return false;
    size += settings.home.size();
  }
  if (size <= kLongestFolder) settings.folder = value;
  return size <= kLongestFolder;
}

std::string_view FindHome(const char* const* environment) {
  for (; *environment != nullptr; ++environment) {
    if (**environment != 'H') continue;
    std::string_view value = *environment;
    if (TakeField(value, "=") == "HOME") return value;
  }
  return {};
}

constexpr std::string_view kPeriod =
    "a period of 10ms or more, such as 30s or 5m, or off";

constexpr Variable kVariables[] = {
    {"HELDMEM_AT_EXIT", "1, 0 or scan",
     [](std::string_view value, Settings& settings) {
       settings.scans_at_exit = SpellsWord(value, "scan");
       return Assign(settings.scans_at_exit ? true : ParseSwitch(value),
                     settings.at_exit);
     }},
    {"HELDMEM_DIR",
     "a path of at most 3800 bytes; it may start with ~/ if HOME is set",
     ApplyFolder},
    {"HELDMEM_EVERY", kPeriod, ApplyPeriod<&Settings::every_millis>},
    {"HELDMEM_JVM", "on or off",
     [](std::string_view value, Settings& settings) {
       return Assign(ParseSwitch(value), settings.java_frames);
     }},
    {"HELDMEM_KEEP", "a size such as 100M",
     [](std::string_view value, Settings& settings) {
       return Assign(ParseSize(value), settings.keep_bytes);
     }},
    {"HELDMEM_LIMIT", "a size of 1M or more, such as 2G, or off", ApplyLimit},
    {"HELDMEM_ONLY", "program names",
     [](std::string_view value, Settings& settings) {
       settings.only = value;
       return true;
     }},
    {"HELDMEM_PYTHON", "on, frames or off", ApplyPython},
    {"HELDMEM_SAMPLE", "a size from 1 to 1T, such as 512K, or all",
     [](std::string_view value, Settings& settings) {
       const bool good =
           Assign(ParseSampleInterval(value), settings.sample_interval);
       settings.sample_interval_is_chosen |= good;
       return good;
     }},
    {"HELDMEM_SEED", "a whole number",
     [](std::string_view value, Settings& settings) {
       const std::optional<uint64_t> seed = ParseSize(value);
       if (seed) settings.seed = seed;
       return seed.has_value();
     }},
    {"HELDMEM_SIGNAL", "a spare signal such as USR2 or RTMIN+3, or none",
     [](std::string_view value, Settings& settings) {
       return Assign(ParseSignal(value), settings.signal);
     }},
    {"HELDMEM_TRIM_EVERY", kPeriod, ApplyPeriod<&Settings::trim_every_millis>},
    {"HELDMEM_WAIT", "a time of 10ms or more, such as 2s, or off",
     ApplyPeriod<&Settings::wait_millis>},
};

[[gnu::noinline]] void Complain(void (*complain)(std::string_view),
                                std::string_view name, std::string_view value,
                                const Variable* variable) {
  Text<400> line(Prefix(name, 80));
  if (variable != nullptr) {
    line.Append("=", Prefix(value, 80), " is ignored: expected ",
                variable->expected);
  } else {
    line.Append(" is ignored: there is no such setting");
  }
  complain(line.view());
}

}  // namespace

Settings ParseSettings(const char* const* environment,
                       void (*complain)(std::string_view line)) {
  Settings settings;
  settings.home = FindHome(environment);
  for (; *environment != nullptr; ++environment) {
    // Most entries are dismissed without measuring them.
    const char initial = **environment;
    if (initial != 'H' && initial != 'L' && initial != 'T') continue;
    std::string_view value = *environment;
    const std::string_view name = TakeField(value, "=");
    if (name == "LD_PRELOAD") settings.preload = value;
    if (name == "TMPDIR" && !value.empty() && value.size() <= kLongestFolder) {
      settings.temporary_folder = value;
    }
    if (!name.starts_with("HELDMEM_")) continue;

    value = Trim(value);
    const Variable* variable =
        std::ranges::find(kVariables, name, &Variable::name);
    if (variable == std::end(kVariables)) variable = nullptr;
    const bool understood = variable != nullptr &&
                            (value.empty() || variable->apply(value, settings));
    if (!understood && complain != nullptr) {
      Complain(complain, name, value, variable);
    }
  }
  return settings;
}

bool ListNames(std::string_view only, std::string_view program) {
  const std::string_view wanted = BaseName(program);
  if (wanted.empty()) return false;
  while (!only.empty()) {
    std::string_view item = Trim(TakeField(only, ",:;"));
    // A space may be part of a name or may separate two.
    if (BaseName(item) == wanted) return true;
    while (!item.empty()) {
      if (BaseName(TakeField(item, " \t\n")) == wanted) return true;
    }
  }
  return false;
}

bool IsAllocatorSetting(std::string_view entry) {
  static constexpr std::string_view kNames[] = {
      "GLIBC_TUNABLES",     "MALLOC_ARENA_MAX",
      "MALLOC_ARENA_TEST",  "MALLOC_CHECK_",
      "MALLOC_CONF",        "MALLOC_MMAP_MAX_",
      "MALLOC_PERTURB_",    "MALLOC_MMAP_THRESHOLD_",
      "MALLOC_TOP_PAD_",    "MALLOC_TRIM_THRESHOLD_",
      "HELDMEM_TRIM_EVERY",
  };
  const std::string_view name = TakeField(entry, "=");
  return name.starts_with("MIMALLOC_") ||
         std::ranges::find(kNames, name) != std::end(kNames);
}

}  // namespace heldmem
