// `heldmem compare --format html`.

#ifndef HELDMEM_CLI_COMPARE_HTML_H_
#define HELDMEM_CLI_COMPARE_HTML_H_

#include <string>

#include "cli/compare/experiment.h"

namespace heldmem::cli {

std::string ExperimentToHtml(const Experiment& experiment);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_HTML_H_
