#include "cli/compare/variants.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/parse.h"
#include "process/launch/preload.h"
#include "util/error.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

constexpr uint64_t kMaxArenaLimit = 65'536;
constexpr size_t kLongestName = 100;

Variant Make(std::string name, std::string backend, Variables settings = {}) {
  return {std::move(name), std::move(backend), std::move(settings), "", {}};
}

Variant WithArenaLimit(uint64_t limit) {
  if (limit == 0) return Make("glibc", "glibc");
  const std::string text = std::to_string(limit);
  return Make("arena-max=" + text, "glibc", {{"MALLOC_ARENA_MAX", text}});
}

// The program as it is, which is on glibc unless its first run shows otherwise.
Variant AsItIs() { return Make("glibc", ""); }

std::vector<Variant> DefaultVariants() {
  return {
      AsItIs(),
      WithArenaLimit(1),
      WithArenaLimit(2),
      WithArenaLimit(4),
      Make("mmap-threshold", "glibc", {{"MALLOC_MMAP_THRESHOLD_", "131072"}}),
      Make("trim", "glibc", {{"HELDMEM_TRIM_EVERY", "1s"}}),
      Make("jemalloc", "jemalloc"),
      Make("jemalloc-background", "jemalloc",
           {{"MALLOC_CONF", "background_thread:true"}}),
      Make("mimalloc", "mimalloc")};
}

std::string BackendNamed(std::string_view word) {
  for (const process::Backend& known : process::kBackends) {
    if (EqualsIgnoringCase(known.name, word)) return std::string(known.name);
  }
  return "";
}

// Splits at spaces outside quotes. Nothing if a quote is left open.
std::optional<std::vector<std::string>> SplitWords(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char c : text) {
    if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    } else if (c == quote) {
      quote = 0;
    } else if (quote == 0 && std::isspace(static_cast<unsigned char>(c))) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) return std::nullopt;
  std::erase(words, "");
  return words;
}

bool IsVariableName(std::string_view name) {
  return !name.empty() && !std::isdigit(static_cast<unsigned char>(name[0])) &&
         std::ranges::all_of(name, [](unsigned char c) {
           return c == '_' || std::isalnum(c) != 0;
         });
}

template <typename T>
void AddOnce(std::vector<T>& list, const T& value) {
  if (std::ranges::find(list, value) == list.end()) list.push_back(value);
}

}  // namespace

bool VariantChoices::AddBackends(std::string_view list) {
  const std::vector<std::string_view> words = Split(list, ", ");
  for (const std::string_view word : words) {
    const std::string backend = BackendNamed(word);
    if (backend.empty()) return false;
    AddOnce(backends, backend);
  }
  return !words.empty();
}

bool VariantChoices::AddArenaLimits(std::string_view list) {
  const std::vector<std::string_view> words = Split(list, ", ");
  for (const std::string_view word : words) {
    const uint64_t limit = ParseNumber(word).value_or(0);
    if (limit > kMaxArenaLimit ||
        (limit == 0 && !EqualsIgnoringCase(word, "default"))) {
      return false;
    }
    AddOnce(arena_limits, limit);
  }
  return !words.empty();
}

bool VariantChoices::AddNamed(std::string_view text) {
  for (const Variant& known : DefaultVariants()) {
    if (!EqualsIgnoringCase(known.name, Trim(text))) continue;
    named.push_back(known);
    return true;
  }
  Variant variant;
  // A name may hold "=", as in "cache=1G: CACHE=1G", and a value may hold ":".
  const size_t colon = text.find(':');
  if (colon != text.npos &&
      (colon < text.find('=') || text.substr(colon).starts_with(": "))) {
    variant.name = Trim(text.substr(0, colon));
    text.remove_prefix(colon + 1);
  }
  const std::optional<std::vector<std::string>> words = SplitWords(text);
  if (!words || (words->empty() && variant.name.empty())) return false;
  for (const std::string& word : *words) {
    const size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    if (equals == word.npos || name == "backend") {
      variant.backend = BackendNamed(word.substr(equals + 1));
      if (variant.backend.empty()) return false;
    } else if (IsVariableName(name)) {
      variant.settings[name] = word.substr(equals + 1);
    } else {
      return false;
    }
  }
  if (variant.name.size() > kLongestName) return false;
  if (variant.name.empty()) {
    variant.name = NameFor(variant.backend, variant.settings);
  }
  named.push_back(std::move(variant));
  return true;
}

std::vector<Variant> ChooseVariants(const VariantChoices& choices) {
  std::vector<std::string> backends = choices.backends;
  std::vector<uint64_t> limits = choices.arena_limits;
  if (backends.empty() && limits.empty() && choices.named.empty()) {
    return DefaultVariants();
  }
  if (!limits.empty() && std::ranges::count(backends, "glibc") == 0) {
    backends.insert(backends.begin(), "glibc");
  }
  if (limits.empty()) limits = {0};

  std::vector<Variant> variants;
  if (backends.empty() &&
      std::ranges::none_of(choices.named, &Variant::IsUntuned)) {
    variants.push_back(AsItIs());
  }
  for (const std::string& backend : backends) {
    if (backend != "glibc") {
      variants.push_back(Make(backend, backend));
      continue;
    }
    for (const uint64_t limit : limits) {
      variants.push_back(WithArenaLimit(limit));
    }
  }
  variants.insert(variants.end(), choices.named.begin(), choices.named.end());

  if (variants.size() > kMaxVariants) {
    throw UsageError("at most " + FormatCount(kMaxVariants, "variant") +
                     " can be compared at once");
  }
  std::set<std::string> names;
  for (const Variant& variant : variants) {
    if (!names.insert(variant.name).second) {
      throw UsageError("two variants are named '" + variant.name + "'");
    }
  }
  return variants;
}

std::string NameFor(const std::string& backend, const Variables& settings) {
  const std::string allocator = backend.empty() ? "glibc" : backend;
  for (const Variant& known : DefaultVariants()) {
    if (known.backend == allocator && known.settings == settings) {
      return known.name;
    }
  }
  std::vector<std::string> words = Assignments(settings);
  if (allocator != "glibc" || words.empty()) {
    words.insert(words.begin(), allocator);
  }
  return Join(words, " ");
}

}  // namespace heldmem::cli
