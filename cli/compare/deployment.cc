
#include "cli/compare/answer.h"

namespace heldmem::cli {

Deployment DeploymentOf(const Variant& variant) {
  Deployment deployment;
  Variables measured = variant.settings;
  if (!variant.preload.empty()) measured["LD_PRELOAD"] = variant.preload;
  deployment.needs_heldmem = variant.settings.contains("HELDMEM_TRIM_EVERY");
  if (deployment.needs_heldmem) {
    deployment.lines = Assignments(measured);
    deployment.note =
        "The trimming is heldmem's. Without it, have the program call "
        "malloc_trim(0) as often.";
    return deployment;
  }

  Variables alone = variant.settings;
  const bool is_jemalloc = variant.backend == "jemalloc";
  // Neither bundled library is whole without heldmem: that jemalloc has no
  // aligned_alloc, and that mimalloc no malloc.
  if (is_jemalloc || variant.backend == "mimalloc") {
    std::string& preload = alone["LD_PRELOAD"];
    preload = (is_jemalloc ? "libjemalloc.so.2" : "libmimalloc.so") +
              (preload.empty() ? "" : ":" + preload);
    deployment.note = "This takes your distribution's " + variant.backend +
                      (is_jemalloc ? " (libjemalloc2 on Debian)."
                                   : " (libmimalloc-dev on Debian).");
    if (!variant.runs.empty() && !variant.runs[0].allocator_version.empty()) {
      const std::string& version = variant.runs[0].allocator_version;
      deployment.note +=
          " Version " + version.substr(0, version.find('-')) + " was measured.";
    }
    if (!variant.preload.empty()) {
      deployment.as_measured = Assignments(measured);
    }
  }
  deployment.lines = Assignments(alone);
  return deployment;
}

}  // namespace heldmem::cli
