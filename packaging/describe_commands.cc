// Prints the man page or a shell's completion script.

#include <unistd.h>

#include <string_view>

#include "cli/commands.h"
#include "cli/manual/completion.h"
#include "cli/manual/man_page.h"
#include "cli/output.h"
#include "reports/util/file.h"

int main(int argc, char** argv) {
  namespace reports = heldmem::reports;
  const std::string_view kind = argc == 2 ? argv[1] : "";
  const auto write = kind == "man"    ? reports::ManPage
                     : kind == "bash" ? reports::BashCompletion
                     : kind == "zsh"  ? reports::ZshCompletion
                     : kind == "fish" ? reports::FishCompletion
                                      : nullptr;
  if (write == nullptr) {
    reports::Tell("usage: describe_commands man|bash|zsh|fish");
    return 2;
  }
  return reports::WriteAll(STDOUT_FILENO, write(reports::AllCommands())) ? 0
                                                                         : 1;
}
