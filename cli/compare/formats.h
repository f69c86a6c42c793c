// An experiment in each of its formats.

#ifndef HELDMEM_CLI_COMPARE_FORMATS_H_
#define HELDMEM_CLI_COMPARE_FORMATS_H_

#include <string>
#include <string_view>
#include <vector>

#include "cli/compare/experiment.h"
#include "reports/render/formats.h"

namespace heldmem::cli {

// JSON is also how it is saved. docs/compare.md lists the keys.
inline constexpr size_t kMaxExperimentBytes = 256 << 20;

std::string ExperimentToJson(const Experiment& experiment);

// Leaves the answer to be decided again. Throws Error with the cause.
Experiment ExperimentFromJson(std::string_view text);

std::string ExperimentToText(const Experiment& experiment,
                             const reports::TextOptions& options);
std::string ExperimentToMarkdown(const Experiment& experiment);
std::string ExperimentToCsv(const Experiment& experiment);
std::string ExperimentToHtml(const Experiment& experiment);

// What a table is made of, in any format. All the text is printable.

std::string Title(const Experiment& experiment);
// The figures that some variant has.
std::vector<Figure> ColumnsOf(const Experiment& experiment);
std::string MedianText(const Variant& variant, Figure figure);
// Half the range of the runs or, if it is more, the error of sampling.
std::string Margin(const Variant& variant, Figure figure);
// Why a variant has no figures.
std::string Mark(const Variant& variant);
bool IsRecommended(const Experiment& experiment, const Variant& variant);

// The experiment's notes, and what else a reader of its figures should know.
std::vector<std::string> CaveatsOf(const Experiment& experiment);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_FORMATS_H_
