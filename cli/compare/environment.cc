#include <unistd.h>

#include <algorithm>

#include "base/parse.h"
#include "cli/compare/variants.h"
#include "process/launch/preload.h"
#include "util/error.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

bool IsTuning(std::string_view name) {
  // These change what is recorded, and leave the allocator alone.
  constexpr std::array kHarmless = {"HELDMEM_JVM", "HELDMEM_PYTHON",
                                    "HELDMEM_SAMPLE", "HELDMEM_SEED",
                                    "HELDMEM_SIGNAL"};
  constexpr std::array<std::string_view, 5> kPrefixes = {
      "HELDMEM_", "JE_MALLOC_", "MALLOC_", "MIMALLOC_", "TCMALLOC_"};
  // mimalloc reads its variables in either case.
  return std::ranges::count(kHarmless, name) == 0 &&
         std::ranges::any_of(kPrefixes, [name](std::string_view prefix) {
           return EqualsIgnoringCase(name.substr(0, prefix.size()), prefix);
         });
}

// Takes the unwanted items out of a variable that is a list.
void Sift(Variables& environment, const std::string& name,
          std::string_view separators, bool (*unwanted)(std::string_view),
          std::vector<std::string>& removed) {
  const auto found = environment.find(name);
  if (found == environment.end()) return;
  std::vector<std::string> kept;
  for (const std::string_view item : Split(found->second, separators)) {
    if (unwanted(item)) {
      removed.push_back(std::string(item) + " in " + name);
    } else {
      kept.emplace_back(item);
    }
  }
  found->second = Join(kept, ":");
  if (kept.empty()) environment.erase(found);
}

}  // namespace

Variables ParseVariables(const std::vector<std::string>& entries) {
  Variables variables;
  for (const std::string& entry : entries) {
    const size_t equals = entry.find('=');
    if (equals == entry.npos) continue;
    variables.emplace(entry.substr(0, equals), entry.substr(equals + 1));
  }
  return variables;
}

Variables OwnEnvironment() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    entries.emplace_back(*entry);
  }
  return ParseVariables(entries);
}

std::vector<std::string> RemoveTuning(Variables& environment) {
  std::vector<std::string> removed;
  std::erase_if(environment, [&removed](const auto& variable) {
    const bool unwanted = IsTuning(variable.first);
    if (unwanted) removed.push_back(variable.first);
    return unwanted;
  });
  Sift(
      environment, "GLIBC_TUNABLES", ":",
      [](std::string_view item) { return item.starts_with("glibc.malloc."); },
      removed);
  Sift(
      environment, "LD_PRELOAD", " :",
      [](std::string_view item) {
        const std::string_view name = BaseName(item);
        return name.starts_with("libheldmem") ||
               name.find("malloc") != name.npos;
      },
      removed);
  return removed;
}

std::string PreloadFor(const Variant& variant,
                       const std::string& library_folder) {
  const auto found = variant.settings.find("LD_PRELOAD");
  const std::string own = found != variant.settings.end() ? found->second : "";
  for (const std::string_view item : Split(own, " :")) {
    const std::string path(item);
    // The loader searches for a bare name, and expands $LIB and the like.
    if (path.find('/') != path.npos && path.find('$') == path.npos &&
        access(path.c_str(), R_OK) != 0) {
      throw UsageError(
          SystemError("variant " + variant.name + ": " + path).what());
    }
  }
  return process::PreloadList(library_folder, variant.backend, own);
}

Variables EnvironmentFor(const Variant& variant, Variables clean) {
  Variables own = variant.settings;
  own["LD_PRELOAD"] = variant.preload;
  own.try_emplace("HELDMEM_LIMIT", "off");
  // Finer than usual, since these runs are short and their heaps may be small.
  clean.try_emplace("HELDMEM_SAMPLE", "128K");
  for (auto& [name, value] : own) {
    const bool is_list = name == "LD_PRELOAD" || name == "GLIBC_TUNABLES";
    if (is_list && clean.contains(name)) value += ":" + clean[name];
    clean[name] = value;
  }
  return clean;
}

}  // namespace heldmem::cli
