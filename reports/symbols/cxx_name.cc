#include <algorithm>
#include <cctype>
#include <cstddef>

#include "reports/symbols/names.h"

namespace heldmem::reports {
namespace {

constexpr std::string_view kAnonymous = "(anonymous namespace)::";

bool IsWordCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

// The length of the operator's name at `at`, or 0 if there is none. Its
// brackets and spaces must not be taken for structure.
size_t OperatorLength(std::string_view name, size_t at) {
  constexpr std::string_view kWord = "operator";
  if (!name.substr(at).starts_with(kWord) ||
      (at > 0 && IsWordCharacter(name[at - 1]))) {
    return 0;
  }
  const std::string_view rest = name.substr(at + kWord.size());
  // new, delete, a conversion or a literal: words up to the next bracket.
  if (rest.starts_with(' ') || rest.starts_with('"')) {
    return kWord.size() + std::min(rest.find_first_of("(<"), rest.size());
  }
  for (const std::string_view symbol : {"<=>", "<<=", ">>=", "->*", "()", "<<",
                                        ">>", "<=", ">=", "->", "<", ">"}) {
    if (rest.starts_with(symbol)) return kWord.size() + symbol.size();
  }
  return 0;
}

// The position after the bracket that closes the '(' or '<' at `at`.
size_t SkipBrackets(std::string_view name, size_t at) {
  int round = 0;
  int angle = 0;
  do {
    if (const size_t length = OperatorLength(name, at); length > 0) {
      at += length;
      continue;
    }
    const char c = name[at++];
    round += (c == '(') - (c == ')');
    // Within parentheses these may be comparisons.
    if (round == 0) angle += (c == '<') - (c == '>');
  } while (at < name.size() && (round > 0 || angle > 0));
  return at;
}

size_t SkipQualifiers(std::string_view name, size_t at) {
  for (const std::string_view word : {" const", " volatile", " &&", " &"}) {
    if (name.substr(at).starts_with(word)) at += word.size();
  }
  return at;
}

// The length of a leading namespace that nobody writes, or 0.
size_t NoiseLength(std::string_view name) {
  constexpr std::string_view kNoise[] = {kAnonymous, "__cxx11::", "__1::"};
  for (const std::string_view noise : kNoise) {
    if (name.starts_with(noise)) return noise.size();
  }
  return 0;
}

}  // namespace

std::string BareName(std::string_view demangled) {
  std::string bare;
  bool in_braces = false;  // As in "{unnamed type#1}".
  for (size_t at = 0; at < demangled.size();) {
    const std::string_view rest = demangled.substr(at);
    size_t kept = 0;
    if (const size_t length = OperatorLength(demangled, at); length > 0) {
      kept = length;
    } else if (rest.starts_with(kAnonymous)) {
      kept = kAnonymous.size();
    } else if (rest.starts_with("[abi:")) {
      at += std::min(rest.find(']'), rest.size() - 1) + 1;
    } else if (rest.starts_with(" <")) {  // As in "operator<< <char>".
      kept = SkipBrackets(demangled, at + 1) - at;
    } else if (rest.starts_with('<')) {
      kept = SkipBrackets(demangled, at) - at;
    } else if (rest.starts_with('(')) {
      at = SkipQualifiers(demangled, SkipBrackets(demangled, at));
    } else if (rest.starts_with(' ') && !in_braces) {
      bare.clear();  // That was the return type.
      ++at;
    } else {
      in_braces = rest[0] == '{' || (in_braces && rest[0] != '}');
      kept = 1;
    }
    bare += rest.substr(0, kept);
    at += kept;
  }
  return bare.empty() ? std::string(demangled) : bare;
}

std::string ShortName(std::string_view name) {
  // These brackets are not those of templates.
  if (name.find("</") != std::string_view::npos) return std::string(name);
  std::string result;
  size_t operator_end = std::string_view::npos;
  for (size_t at = 0; at < name.size();) {
    const std::string_view rest = name.substr(at);
    if (const size_t length = OperatorLength(name, at); length > 0) {
      result += rest.substr(0, length);
      operator_end = at += length;
    } else if (const size_t noise = NoiseLength(rest); noise > 0) {
      at += noise;
    } else if (rest.starts_with(" <") && at == operator_end) {
      at = SkipBrackets(name, at + 1);
    } else if (rest[0] == '<' && at > 0 &&
               std::string_view(". :").find(name[at - 1]) ==
                   std::string_view::npos) {
      // But not Java's "A.<init>", or Rust's "<A as B>::f".
      at = SkipBrackets(name, at);
    } else {
      result += name[at++];
    }
  }
  return result;
}

}  // namespace heldmem::reports
