#include <algorithm>
#include <csetjmp>
#include <cstring>
#include <optional>
#include <unordered_map>
#include <utility>

#include "reports/symbols/names.h"
#include "util/text.h"

// libstdc++'s demangler, in the form that streams its output and allocates
// nothing. __cxa_demangle cannot be stopped, and a symbol of 300 characters can
// expand to terabytes.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __gcclibcxx_demangle_callback(
    const char* symbol, void (*write)(const char*, size_t, void*), void* state);

namespace heldmem::reports {
namespace {

struct DemanglerOutput {
  std::jmp_buf too_long;
  size_t size = 0;
  char text[16 << 10];
};

void Append(const char* text, size_t size, void* state) {
  auto& output = *static_cast<DemanglerOutput*>(state);
  if (size > sizeof output.text - output.size) std::longjmp(output.too_long, 1);
  std::memcpy(output.text + output.size, text, size);
  output.size += size;
}

// The jump crosses only the demangler's C frames.
bool RunDemangler(const char* symbol, DemanglerOutput& output) {
  if (setjmp(output.too_long) != 0) return false;
  return __gcclibcxx_demangle_callback(symbol, Append, &output) == 0;
}

bool IsCloneWord(std::string_view word) {
  constexpr std::string_view kWords[] = {
      "cold", "part",       "constprop", "isra",       "lto_priv",
      "llvm", "localalias", "__uniq",    "specialized"};
  return std::ranges::find(kWords, word) != std::end(kWords);
}

// "f.isra.0.cold" and "f@@GLIBC_2.2.5" give "f".
std::string_view WithoutSuffixes(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('@', 1));
  for (std::string_view head = symbol;;) {
    const size_t dot = head.rfind('.');
    if (dot == std::string_view::npos || dot == 0) return symbol;
    const std::string_view word = head.substr(dot + 1);
    head = head.substr(0, dot);
    if (IsCloneWord(word)) {
      symbol = head;
    } else if (word.find_first_not_of("0123456789ABCDEF") !=
               std::string_view::npos) {
      return symbol;
    }
  }
}

// Rust's legacy symbols are C++ ones whose last part is a hash, and whose
// punctuation is escaped.
std::optional<std::string> RustName(std::string_view demangled) {
  constexpr size_t kHashDigits = 16;
  const size_t hash = demangled.rfind("::h");
  if (hash == std::string_view::npos ||
      demangled.size() != hash + 3 + kHashDigits ||
      !ParseNumber(demangled.substr(hash + 3), 16)) {
    return std::nullopt;
  }
  constexpr std::pair<std::string_view, std::string_view> kEscapes[] = {
      {"_$LT$", "<"}, {"_$u7b$", "{"}, {"$LT$", "<"},  {"$GT$", ">"},
      {"$LP$", "("},  {"$RP$", ")"},   {"$RF$", "&"},  {"$BP$", "*"},
      {"$C$", ","},   {"$u20$", " "},  {"$u27$", "'"}, {"$u2b$", "+"},
      {"$u3b$", ";"}, {"$u3d$", "="},  {"$u5b$", "["}, {"$u5d$", "]"},
      {"$u7b$", "{"}, {"$u7d$", "}"},  {"..", "::"}};
  std::string name;
  for (std::string_view rest = demangled.substr(0, hash); !rest.empty();) {
    const auto* escape = std::ranges::find_if(kEscapes, [&](const auto& pair) {
      return rest.starts_with(pair.first);
    });
    const bool escaped = escape != std::end(kEscapes);
    name += escaped ? escape->second : rest.substr(0, 1);
    rest.remove_prefix(escaped ? escape->first.size() : 1);
  }
  return name;
}

}  // namespace

std::string Demangle(std::string_view symbol) {
  std::string plain(WithoutSuffixes(symbol));
  // Without the prefix, a C function named "i" would become "int".
  if (!plain.starts_with("_Z")) return plain;
  DemanglerOutput output;
  if (!RunDemangler(plain.c_str(), output)) return plain;
  const std::string_view demangled(output.text, output.size);
  if (std::optional<std::string> name = RustName(demangled)) return *name;
  return BareName(demangled);
}

void DemangleNames(Snapshot& snapshot) {
  // Each name is bounded, but a hostile file could hold millions of them.
  constexpr size_t kMaxTotalBytes = 256 << 20;
  size_t total_bytes = 0;
  std::unordered_map<StringId, StringId> names;
  for (Location& location : snapshot.locations) {
    if (location.kind != FrameKind::kNative) continue;
    for (Line& line : location.lines) {
      const auto [entry, added] = names.try_emplace(line.symbol, line.name);
      if (added && total_bytes < kMaxTotalBytes) {
        const std::string name = Demangle(snapshot.strings[line.symbol]);
        total_bytes += name.size();
        entry->second = snapshot.strings.Intern(name);
      }
      line.name = entry->second;
    }
  }
}

}  // namespace heldmem::reports
