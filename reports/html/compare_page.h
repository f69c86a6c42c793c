// `heldmem compare --format html`.

#ifndef HELDMEM_REPORTS_HTML_COMPARE_PAGE_H_
#define HELDMEM_REPORTS_HTML_COMPARE_PAGE_H_

#include <string>

#include "cli/compare/experiment.h"

namespace heldmem::reports {

std::string ExperimentToHtml(const Experiment& experiment);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_HTML_COMPARE_PAGE_H_
