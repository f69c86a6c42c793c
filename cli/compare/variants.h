// The variants that the command line asks for, and the environments they run
// in.

#ifndef HELDMEM_CLI_COMPARE_VARIANTS_H_
#define HELDMEM_CLI_COMPARE_VARIANTS_H_

#include <string>
#include <string_view>
#include <vector>

#include "cli/compare/experiment.h"

namespace heldmem::cli {

inline constexpr size_t kMaxVariants = 100;

struct VariantChoices {
  std::vector<std::string> backends;
  std::vector<uint64_t> arena_limits;  // 0 for glibc's default.
  std::vector<Variant> named;

  // Each adds a flag's value, or returns false if it is not acceptable.
  bool AddBackends(std::string_view list);
  bool AddArenaLimits(std::string_view list);
  // "NAME: [BACKEND] VARIABLE=value...", or the name of a default variant.
  bool AddNamed(std::string_view text);
};

// The default set if nothing was chosen. Throws UsageError if the choices
// conflict.
std::vector<Variant> ChooseVariants(const VariantChoices& choices);

// "arena-max=2" for a variant of the default set; otherwise from its settings.
std::string NameFor(const std::string& backend, const Variables& settings);

// "NAME=value" entries. The first of a name counts, as for getenv.
Variables ParseVariables(const std::vector<std::string>& entries);

Variables OwnEnvironment();

// Removes what would tune an allocator or disturb a run, and returns a
// description of each such setting.
std::vector<std::string> RemoveTuning(Variables& environment);

// The LD_PRELOAD of a variant. Throws UsageError if the variant names a library
// that is not there.
std::string PreloadFor(const Variant& variant,
                       const std::string& library_folder);

// `clean`, with the variant's own variables on top.
Variables EnvironmentFor(const Variant& variant, Variables clean);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_VARIANTS_H_
