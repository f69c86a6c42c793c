// Reads several snapshots for one report: a series in time, or a fleet. In a
// sum, each process counts once.

#ifndef HELDMEM_CLI_COMMON_MANY_SOURCES_H_
#define HELDMEM_CLI_COMMON_MANY_SOURCES_H_

#include <string>
#include <vector>

#include "cli/common/source.h"

namespace heldmem::cli {

// The last snapshot of one process, with the earlier ones as its history.
// `paths` are newest first, and `last` is the first of them.
Source LoadSeries(Source last, const std::vector<std::string>& paths,
                  const reports::DebugSearch& search);

// One argument gives its own report, with a history if it is a folder. Several
// give their sum, in which each process counts once, or a series if they are
// all of one process. With `every_process`, a folder stands for all of its own.
Source LoadSources(std::vector<std::string> arguments, bool every_process,
                   SourceReader& reader);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMMON_MANY_SOURCES_H_
