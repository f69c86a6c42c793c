// Decides what an experiment shows.

#ifndef HELDMEM_REPORTS_COMPARE_ANSWER_H_
#define HELDMEM_REPORTS_COMPARE_ANSWER_H_

#include "reports/compare/experiment.h"

namespace heldmem::reports {

Answer Decide(const Experiment& experiment);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_COMPARE_ANSWER_H_
