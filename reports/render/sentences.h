// The sentences above and below the rows of the text report. All are printable.

#ifndef HELDMEM_REPORTS_RENDER_SENTENCES_H_
#define HELDMEM_REPORTS_RENDER_SENTENCES_H_

#include <string>
#include <vector>

#include "reports/analysis/sites.h"
#include "reports/findings/report.h"

namespace heldmem::reports {

// "server (pid 4242)".
std::string Describe(const ProcessInfo& process);

// "Catalog.java:27", or as much of that as is known.
std::string SourceLine(std::string_view file, uint32_t line);

std::string Headline(const Report& report,
                     const std::vector<MainHolder>& holders);

// Says what the rows of the view count.
std::string TitleOf(const Report& report);

// What goes under the headline: hints, and the program's own largest holder if
// the JVM holds more.
std::vector<std::string> Explanations(const Report& report,
                                      const std::vector<MainHolder>& holders);

// What the rows cannot tell, such as the share without a known caller.
std::vector<std::string> Gaps(const Report& report);

// How far the figures can be trusted.
std::vector<std::string> Footer(const Report& report);

// That the process has profiled descendants; or empty.
std::string DescendantsHint(const Analysis& analysis);

// A member's verdict in a word or two, or why it has none.
std::string WordFor(const Member& member);

// A line for each finding but the verdict.
std::vector<std::string> OtherFindings(const Report& report);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_SENTENCES_H_
