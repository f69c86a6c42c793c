#include "base/parse.h"

#include <signal.h>

#include <algorithm>
#include <span>

namespace heldmem {
namespace {

struct Word {
  std::string_view name;
  uint64_t value;
};

bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool IsDigit(char c) { return c >= '0' && c <= '9'; }
char Lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c;
}
bool IsLetter(char c) { return Lower(c) >= 'a' && Lower(c) <= 'z'; }

// Removes from `text`, and returns, the leading characters that `matches`.
std::string_view Take(std::string_view& text, bool (*matches)(char)) {
  size_t length = 0;
  while (length < text.size() && matches(text[length])) ++length;
  const std::string_view taken(text.data(), length);
  text.remove_prefix(length);
  return taken;
}

bool TakePrefix(std::string_view& text, std::string_view prefix) {
  if (text.size() < prefix.size() ||
      !EqualsIgnoringCase({text.data(), prefix.size()}, prefix)) {
    return false;
  }
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view TrimSpaces(std::string_view text) {
  Take(text, IsSpace);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

std::optional<uint64_t> Find(std::span<const Word> words,
                             std::string_view name) {
  for (const Word& word : words) {
    if (EqualsIgnoringCase(word.name, name)) return word.value;
  }
  return std::nullopt;
}

// Removes a number and its unit from `text`, and returns their product,
// rounded down. No floating point: it would raise flags in the host.
std::optional<uint64_t> TakeQuantity(std::string_view& text,
                                     std::span<const Word> units) {
  const std::string_view whole = Take(text, IsDigit);
  const std::string_view fraction =
      TakePrefix(text, ".") ? Take(text, IsDigit) : "";
  Take(text, IsSpace);
  const std::optional<uint64_t> unit = Find(units, Take(text, IsLetter));
  Take(text, IsSpace);
  if (!unit || (whole.empty() && fraction.empty())) return std::nullopt;

  uint64_t value = 0;
  for (const char digit : whole) {
    if (__builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, (digit - '0') * *unit, &value)) {
      return std::nullopt;
    }
  }
  uint64_t part = 0;
  for (size_t i = fraction.size(); i-- > 0;) {
    part = (part + (fraction[i] - '0') * *unit) / 10;
  }
  if (__builtin_add_overflow(value, part, &value)) return std::nullopt;
  return value;
}

std::optional<int> ParseSmallNumber(std::string_view text) {
  if (text.empty() || text.size() > 2) return std::nullopt;
  int number = 0;
  for (const char digit : text) {
    if (!IsDigit(digit)) return std::nullopt;
    number = number * 10 + (digit - '0');
  }
  return number;
}

constexpr int kFirstRealTimeSignal = 34;
constexpr int kLastRealTimeSignal = 64;

std::optional<int> ParseSignalNumber(std::string_view text) {
  if (EqualsIgnoringCase(text, "RTMIN")) return kFirstRealTimeSignal;
  if (EqualsIgnoringCase(text, "RTMAX")) return kLastRealTimeSignal;
  const bool above_first = TakePrefix(text, "RTMIN+");
  const bool below_last = !above_first && TakePrefix(text, "RTMAX-");
  const std::optional<int> number = ParseSmallNumber(text);
  if (!number) return std::nullopt;
  if (above_first) return kFirstRealTimeSignal + *number;
  if (!below_last) return number;
  if (kLastRealTimeSignal - *number < kFirstRealTimeSignal) return std::nullopt;
  return kLastRealTimeSignal - *number;
}

}  // namespace

std::string_view Trim(std::string_view text) {
  text = TrimSpaces(text);
  if (text.size() >= 2 && text.front() == text.back() &&
      (text.front() == '"' || text.front() == '\'')) {
    return TrimSpaces({text.data() + 1, text.size() - 2});
  }
  return text;
}

bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, Lower, Lower);
}

std::optional<uint64_t> ParseSize(std::string_view text) {
  constexpr uint64_t kK = 1024;
  constexpr uint64_t kM = kK * kK;
  constexpr uint64_t kG = kK * kM;
  constexpr uint64_t kT = kK * kG;
  static constexpr Word kUnits[] = {
      {"", 1},   {"b", 1},   {"byte", 1}, {"bytes", 1},  //
      {"k", kK}, {"kb", kK}, {"ki", kK},  {"kib", kK},   //
      {"m", kM}, {"mb", kM}, {"mi", kM},  {"mib", kM},   //
      {"g", kG}, {"gb", kG}, {"gi", kG},  {"gib", kG},   //
      {"t", kT}, {"tb", kT}, {"ti", kT},  {"tib", kT},
  };
  text = Trim(text);
  const std::optional<uint64_t> size = TakeQuantity(text, kUnits);
  return text.empty() ? size : std::nullopt;
}

std::optional<uint64_t> ParseMillis(std::string_view text) {
  constexpr uint64_t kS = 1000;
  constexpr uint64_t kM = 60 * kS;
  constexpr uint64_t kH = 60 * kM;
  constexpr uint64_t kD = 24 * kH;
  static constexpr Word kUnits[] = {
      {"", kS},  {"ms", 1},   {"msec", 1},  {"millis", 1},                    //
      {"s", kS}, {"sec", kS}, {"secs", kS}, {"second", kS}, {"seconds", kS},  //
      {"m", kM}, {"min", kM}, {"mins", kM}, {"minute", kM}, {"minutes", kM},  //
      {"h", kH}, {"hr", kH},  {"hrs", kH},  {"hour", kH},   {"hours", kH},    //
      {"d", kD}, {"day", kD}, {"days", kD},
  };
  text = Trim(text);
  // "1h30" is ambiguous, so a number may lack its unit only when it is alone.
  std::string_view rest = text;
  const std::optional<uint64_t> alone = TakeQuantity(rest, kUnits);
  if (rest.empty()) return alone;
  const std::span<const Word> units = std::span(kUnits).subspan(1);
  uint64_t total = 0;
  do {
    const std::optional<uint64_t> part = TakeQuantity(text, units);
    if (!part || __builtin_add_overflow(total, *part, &total)) {
      return std::nullopt;
    }
  } while (!text.empty());
  return total;
}

std::optional<uint64_t> ParseSampleInterval(std::string_view text) {
  if (EqualsIgnoringCase(Trim(text), "all")) return 0;
  const std::optional<uint64_t> size = ParseSize(text);
  if (!size || *size == 0 || *size > kMaxSampleInterval) return std::nullopt;
  return size;
}

std::optional<bool> ParseSwitch(std::string_view text) {
  static constexpr Word kWords[] = {
      {"1", 1},   {"on", 1}, {"yes", 1},   {"true", 1}, {"y", 1}, {"0", 0},
      {"off", 0}, {"no", 0}, {"false", 0}, {"none", 0}, {"n", 0},
  };
  const std::optional<uint64_t> value = Find(kWords, Trim(text));
  if (!value) return std::nullopt;
  return *value != 0;
}

std::optional<int> ParseSignal(std::string_view text) {
  static constexpr Word kSignals[] = {
      {"HUP", SIGHUP},   {"INT", SIGINT},       {"QUIT", SIGQUIT},
      {"USR1", SIGUSR1}, {"USR2", SIGUSR2},     {"ALRM", SIGALRM},
      {"TERM", SIGTERM}, {"STKFLT", SIGSTKFLT}, {"URG", SIGURG},
      {"XCPU", SIGXCPU}, {"VTALRM", SIGVTALRM}, {"PROF", SIGPROF},
      {"IO", SIGIO},     {"WINCH", SIGWINCH},   {"PWR", SIGPWR},
  };
  text = Trim(text);
  if (ParseSwitch(text) == false) return 0;
  TakePrefix(text, "SIG");
  if (const std::optional<uint64_t> named = Find(kSignals, text)) {
    return static_cast<int>(*named);
  }
  const std::optional<int> number = ParseSignalNumber(text);
  if (!number) return std::nullopt;
  const bool real_time =
      *number >= kFirstRealTimeSignal && *number <= kLastRealTimeSignal;
  const bool listed = std::ranges::any_of(kSignals, [&](const Word& signal) {
    return signal.value == static_cast<uint64_t>(*number);
  });
  return real_time || listed ? number : std::nullopt;
}

}  // namespace heldmem
