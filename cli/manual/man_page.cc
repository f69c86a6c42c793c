#include <string_view>

#include "cli/manual/manual.h"
#include "schema/format.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

constexpr std::string_view kOpening = R"(.ad l
.nh
.SH NAME
heldmem \- show who holds a program's native memory
.SH SYNOPSIS
.B heldmem
.I subcommand
.RI [ options ]
.SH DESCRIPTION
heldmem is a library that is preloaded in front of glibc's malloc, jemalloc or
mimalloc, and a command that reports on the snapshots that the library takes.
A process takes one when it is asked by this command or by SIGUSR2, and as it
nears its memory limit.
A snapshot is a gzipped pprof profile with the function names inside.
.SH SUBCOMMANDS
)";

constexpr std::string_view kClosing = R"(.SH ENVIRONMENT
The profiled program reads these.
The manual's docs/settings.md lists them all, with their defaults.
.TP
.B LD_PRELOAD
Turns the profiler on.
.B heldmem env
prints its value.
.TP
.B HELDMEM_DIR
Where snapshots go.
.TP
.B HELDMEM_SAMPLE
Mean bytes between samples, or \fBall\fR for exact figures.
.TP
.B HELDMEM_EVERY
The period of automatic snapshots, such as \fB30s\fR.
.TP
.B HELDMEM_LIMIT
A size to take snapshots near, in place of the cgroup's limit, or \fBoff\fR.
.TP
.B HELDMEM_ONLY
The names of the programs to profile.
.SH EXIT STATUS
0 on success, 1 on failure, and 2 if the command line is wrong.
.B heldmem run
ends as its command did.
.SH SEE ALSO
.BR ld.so (8),
.BR mallopt (3)
.PP
The packages have the manual in share/doc/heldmem/.
)";

// One line, of which nothing is read as a request.
std::string Line(std::string_view text) {
  std::string line = Replaced(Replaced(text, '\\', "\\e"), '-', "\\-");
  line = Replaced(Replaced(line, '\'', "\\(aq"), '`', "\\(ga");
  return "\\&" + line + "\n";
}

std::string Section(const Command& command) {
  std::string text = ".SS\n" +
                     Line("heldmem " + command.name + " " + command.usage) +
                     Line(command.summary + ".");
  for (const Option& option : command.options) {
    std::string names = Replaced(option.names, ',', ", ");
    if (!option.placeholder.empty()) names += " " + option.placeholder;
    text += ".TP\n.B " + Line(names) + Line(option.help);
  }
  if (command.examples.empty()) return text;
  text += ".PP\nFor example:\n.RS\n.nf\n";
  for (const std::string& example : command.examples) text += Line(example);
  return text + ".fi\n.RE\n";
}

}  // namespace

std::string ManPage(const std::vector<Command>& commands) {
  std::string page = R"(.TH HELDMEM 1 "" "heldmem )";
  page.append(kHeldmemVersion).append("\"\n").append(kOpening);
  for (const Command& command : commands) page += Section(command);
  return page.append(kClosing);
}

}  // namespace heldmem::cli
