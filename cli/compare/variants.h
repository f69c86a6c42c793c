// The variants that the command line asks for.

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

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_VARIANTS_H_
