#include <algorithm>
#include <cctype>
#include <csetjmp>
#include <cstring>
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
// libiberty's, for both of Rust's manglings. The toolchain has no header for
// it.
extern "C" int rust_demangle_callback(const char* symbol, int options,
                                      void (*write)(const char*, size_t, void*),
                                      void* state);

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
bool RunDemangler(const char* symbol, bool is_rust, DemanglerOutput& output) {
  if (setjmp(output.too_long) != 0) return false;
  return is_rust ? rust_demangle_callback(symbol, 0, Append, &output) != 0
                 : __gcclibcxx_demangle_callback(symbol, Append, &output) == 0;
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

// "<app::Cache>::add::<u8>" gives "app::Cache::add<u8>", as C++ would have it.
std::string RustName(std::string_view demangled) {
  std::string name(demangled);
  for (size_t at = 0; (at = name.find("::<", at)) != std::string::npos; ++at) {
    if (name.compare(at, 8, "::<impl ") != 0) name.erase(at, 2);
  }
  if (!name.starts_with('<')) return name;
  const std::string_view type = RustImplOf(name).type;
  const bool is_plain =
      type.find("::") != std::string_view::npos &&
      std::isalpha(static_cast<unsigned char>(type[0])) != 0 &&
      !type.starts_with("dyn ") && name.compare(1 + type.size(), 1, ">") == 0;
  return is_plain ? std::string(type) + name.substr(type.size() + 2) : name;
}

}  // namespace

bool IsRustSymbol(std::string_view symbol) {
  // A legacy one is a C++ symbol whose last part is a hash.
  constexpr size_t kHashPart = 20;
  symbol = WithoutSuffixes(symbol);
  return symbol.starts_with("_R") ||
         (symbol.starts_with("_ZN") && symbol.size() > kHashPart &&
          symbol.ends_with('E') &&
          symbol.substr(symbol.size() - kHashPart).starts_with("17h") &&
          ParseNumber(symbol.substr(symbol.size() - 17, 16), 16));
}

RustImpl RustImplOf(std::string_view name) {
  if (!name.starts_with('<')) return {name, ""};
  size_t type_end = 0;
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    depth += (name[at] == '<') - (name[at] == '>' && name[at - 1] != '-');
    if (depth == 1 && type_end == 0 && name.substr(at).starts_with(" as ")) {
      type_end = at;
    }
    if (depth > 0) continue;
    if (type_end == 0) return {name.substr(1, at - 1), ""};
    return {name.substr(1, type_end - 1),
            name.substr(type_end + 4, at - type_end - 4)};
  }
  return {name, ""};
}

std::string Demangle(std::string_view symbol) {
  std::string plain(WithoutSuffixes(symbol));
  const bool is_rust = IsRustSymbol(plain);
  // Without the prefix, a C function named "i" would become "int".
  if (!is_rust && !plain.starts_with("_Z")) return plain;
  DemanglerOutput output;
  if (!RunDemangler(plain.c_str(), is_rust, output)) return plain;
  const std::string_view demangled(output.text, output.size);
  return is_rust ? RustName(demangled) : BareName(demangled);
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

std::string ClassOfVtable(std::string_view symbol) {
  constexpr std::string_view kOpening = "vtable for ",
                             kShared = "std::_Sp_counted_ptr_inplace<";
  DemanglerOutput output;
  if (!RunDemangler(std::string(WithoutSuffixes(symbol)).c_str(),
                    /*is_rust=*/false, output)) {
    return "";
  }
  std::string_view name(output.text, output.size);
  if (!name.starts_with(kOpening)) return "";
  name.remove_prefix(kOpening.size());
  if (name.starts_with(kShared)) {
    name = name.substr(kShared.size(),
                       name.rfind(", std::allocator<") - kShared.size());
  }
  return ShortName(name);
}

}  // namespace heldmem::reports
