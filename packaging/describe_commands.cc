// Prints the man page or a shell's completion script.

#include <unistd.h>

#include <string_view>

#include "cli/commands.h"
#include "cli/common/output.h"
#include "cli/manual/manual.h"
#include "util/file.h"

int main(int argc, char** argv) {
  namespace cli = heldmem::cli;
  const std::string_view kind = argc == 2 ? argv[1] : "";
  const auto write = kind == "man"    ? cli::ManPage
                     : kind == "bash" ? cli::BashCompletion
                     : kind == "zsh"  ? cli::ZshCompletion
                     : kind == "fish" ? cli::FishCompletion
                                      : nullptr;
  if (write == nullptr) {
    cli::Tell("usage: describe_commands man|bash|zsh|fish");
    return 2;
  }
  return heldmem::WriteAll(STDOUT_FILENO, write(cli::AllCommands())) ? 0 : 1;
}
