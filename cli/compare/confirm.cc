#include "cli/compare/snapshots.h"
#include "cli/compare/variants.h"
#include "reports/analysis/allocator_state.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

// A setting as it is asked for, and its name among those in force.
struct SettingNames {
  std::string_view asked;
  std::string_view in_force;
};

constexpr SettingNames kSettingNames[] = {
    {"MALLOC_ARENA_MAX", "arena_max"},
    {"MALLOC_MMAP_THRESHOLD_", "mmap_threshold"},
    {"MALLOC_TRIM_THRESHOLD_", "trim_threshold"},
    {"MALLOC_TOP_PAD_", "top_pad"},
    {"glibc.malloc.arena_max", "arena_max"},
    {"glibc.malloc.mmap_threshold", "mmap_threshold"},
    {"glibc.malloc.trim_threshold", "trim_threshold"},
    {"glibc.malloc.top_pad", "top_pad"},
    {"background_thread", "background_thread"},
    {"narenas", "narenas"},
    {"dirty_decay_ms", "dirty_decay_ms"},
    {"muzzy_decay_ms", "muzzy_decay_ms"},
    {"MIMALLOC_PURGE_DELAY", "purge_delay_ms"},
};

// The allocator that reads a variable, if one does.
std::string_view ReaderOf(std::string_view name, std::string_view value) {
  if (name == "MALLOC_CONF") return "jemalloc";
  if (name.starts_with("MIMALLOC_")) return "mimalloc";
  const bool tunes_glibc =
      name == "GLIBC_TUNABLES" && value.find("glibc.malloc.") != value.npos;
  return name.starts_with("MALLOC_") || tunes_glibc ? "glibc" : "";
}

std::optional<int64_t> ParseValue(const std::string& text) {
  if (text == "true" || text == "false") return text == "true";
  char* end = nullptr;
  const int64_t number = std::strtoll(text.c_str(), &end, 0);
  if (text.empty() || *end != '\0') return std::nullopt;
  return number;
}

std::string CheckKnob(std::string_view name, std::string_view value,
                      const reports::AllocatorInfo& allocator) {
  for (const SettingNames& names : kSettingNames) {
    if (names.asked != name) continue;
    const std::optional<int64_t> actual =
        reports::InForce(allocator, names.in_force);
    if (!actual || actual == ParseValue(std::string(value))) return "";
    return std::string(name) + " was set to " + std::string(value) + ", but " +
           allocator.name + " has " + std::to_string(*actual) + " in force";
  }
  return "";
}

std::string CheckInForce(const std::string& name, const std::string& value,
                         const reports::AllocatorInfo& allocator) {
  const bool is_jemalloc = name == "MALLOC_CONF";
  if (!is_jemalloc && name != "GLIBC_TUNABLES") {
    return CheckKnob(name, value, allocator);
  }
  for (const std::string_view item : Split(value, is_jemalloc ? "," : ":")) {
    const size_t end = item.find(is_jemalloc ? ':' : '=');
    std::string problem =
        CheckKnob(item.substr(0, end), item.substr(end + 1), allocator);
    if (!problem.empty()) return problem;
  }
  return "";
}

std::string CheckVariable(const std::string& name, const std::string& value,
                          const reports::AllocatorInfo& allocator) {
  if (name == "LD_PRELOAD") {
    const bool names_allocator = BaseName(value).find("malloc") != value.npos;
    return names_allocator && allocator.name == "glibc"
               ? "it ran on glibc, not on " + value
               : "";
  }
  const std::string reader(ReaderOf(name, value));
  if (reader.empty() && name != "HELDMEM_TRIM_EVERY") return "";
  if (!reader.empty() && reader != allocator.name) {
    return name + " is for " + reader + ", but it ran on " + allocator.name;
  }
  const Variables seen = ParseVariables(allocator.settings);
  const auto found = seen.find(name);
  if (found == seen.end()) {
    return name + " is misspelt, or did not reach the program";
  }
  if (found->second.find(value) == value.npos) {
    return "the program ran with " + name + "=" + found->second;
  }
  return CheckInForce(name, value, allocator);
}

}  // namespace

std::string FindMismatch(const Variant& variant,
                         const reports::AllocatorInfo& allocator) {
  if (!allocator.shadowed_by.empty() && !variant.IsUntuned() &&
      !variant.backend.empty()) {
    return allocator.shadowed_by + " has a malloc of its own";
  }
  if (!variant.backend.empty() && variant.backend != allocator.name) {
    return "it ran on " + allocator.name + ", not on " + variant.backend;
  }
  for (const auto& [name, value] : variant.settings) {
    std::string problem = CheckVariable(name, value, allocator);
    if (!problem.empty()) return problem;
  }
  return "";
}

}  // namespace heldmem::cli
