// An experiment as a table.

#ifndef HELDMEM_REPORTS_COMPARE_TABLE_H_
#define HELDMEM_REPORTS_COMPARE_TABLE_H_

#include <string>
#include <vector>

#include "reports/compare/experiment.h"
#include "reports/render/text_report.h"

namespace heldmem::reports {

std::string ExperimentToText(const Experiment& experiment,
                             const TextOptions& options);
std::string ExperimentToMarkdown(const Experiment& experiment);
std::string ExperimentToCsv(const Experiment& experiment);

// The experiment's notes, and what else a reader of its figures should know.
std::vector<std::string> CaveatsOf(const Experiment& experiment);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_COMPARE_TABLE_H_
