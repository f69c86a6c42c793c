#include <algorithm>
#include <string_view>

#include "cli/manual/manual.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

// Calls `visit` with each option and each of its names, arguments left out.
template <typename Visit>
void ForEachFlag(const Command& command, Visit visit) {
  const Option help = {"--help", "", "Print the options and exit", "", {}};
  for (const Option& option : command.options) {
    if (option.IsArgument()) continue;
    for (const std::string_view name : Split(option.names, ",")) {
      visit(option, std::string(name));
    }
  }
  visit(help, help.names);
}

// As all three shells read it.
std::string Quoted(std::string_view text) {
  return "'" + Replaced(text, '\'', "'\\''") + "'";
}

// How each shell is told what to offer.
struct Offer {
  std::string bash;
  std::string zsh;
  std::string fish;
};

const Offer kNothing = {"-W ''", " ", " -f"};
const Offer kFiles = {"-f", "_files", " -F"};
const Offer kFolders = {"-d", "_directories",
                        " -f -a '(__fish_complete_directories)'"};
const Offer kPids = {R"sh(-W "$(cd /proc && echo [0-9]*)")sh", "_pids",
                     " -f -a '(__fish_complete_pids)'"};
const Offer kPrograms = {"-c", "_normal", " -F -a '(__fish_complete_command)'"};

Offer OfferFor(const Option& option) {
  if (!option.choices.empty()) {
    const std::string words = Join(option.choices, " ");
    return {"-W " + Quoted(words), "(" + words + ")",
            " -f -a " + Quoted(words)};
  }
  if (option.IsArgument()) {
    return option.names.starts_with("PID") ? kPids : kFiles;
  }
  if (option.placeholder == "FILE") return kFiles;
  return option.placeholder == "D" ? kFolders : kNothing;
}

Offer OfferForArguments(const Command& command) {
  if (command.program != nullptr) return kPrograms;
  const auto first = std::ranges::find_if(command.options, &Option::IsArgument);
  return first == command.options.end() ? kNothing : OfferFor(*first);
}

std::string ZshSpecification(const Option& option, const std::string& name) {
  const bool has_value = !option.placeholder.empty();
  std::string text = (option.repeats ? "*" : "") + name;
  text += has_value && name.starts_with("--") ? "=[" : "[";
  for (const char c : option.help) {
    if (c == '[' || c == ']' || c == '\\') text += '\\';
    text += c;
  }
  text += "]";
  if (!has_value) return text;
  return text + ":" + option.placeholder + ":" + OfferFor(option).zsh;
}

}  // namespace

std::string BashCompletion(const std::vector<Command>& commands) {
  std::string names = "--help --version", cases;
  for (const Command& command : commands) {
    names += " " + command.name;
    std::string flags;
    ForEachFlag(command, [&](const Option& option, const std::string& name) {
      flags += " " + name;
      if (option.placeholder.empty()) return;
      cases += "    " + Quoted(command.name + " " + name + " ") + "*) offer=(" +
               OfferFor(option).bash + ") ;;\n";
    });
    cases += "    '" + command.name + " '*' -') offer=(-W " + Quoted(flags) +
             ") ;;\n    '" + command.name + " '*) offer=(" +
             OfferForArguments(command).bash + ") ;;\n";
  }
  return R"sh(# Completion of heldmem for bash.
_heldmem() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
  local command=${COMP_WORDS[1]} offer=(-f)
  # Bash splits --name=value into three words.
  [[ $word == = ]] && word=
  [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
  ((COMP_CWORD == 1)) && command=heldmem
  # What follows the program's name is the program's.
  [[ " ${COMP_WORDS[*]:0:COMP_CWORD-1} " == *' -- '* ]] && command=
  case "$command $before ${word:0:1}" in
    'heldmem '*) offer=(-W )sh" +
         Quoted(names) + ") ;;\n" + cases + R"sh(  esac
  mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "$word")
}
complete -o filenames -F _heldmem heldmem
)sh";
}

std::string ZshCompletion(const std::vector<Command>& commands) {
  std::string summaries, cases;
  for (const Command& command : commands) {
    summaries += "  " + Quoted(command.name + ":" + command.summary) + "\n";
    cases += "  " + command.name + ") _arguments -S";
    const std::string arguments = OfferForArguments(command).zsh;
    if (command.program != nullptr) cases += " -A '-*'";
    ForEachFlag(command, [&](const Option& option, const std::string& name) {
      cases += " \\\n    " + Quoted(ZshSpecification(option, name));
    });
    if (arguments != kNothing.zsh) {
      cases +=
          " \\\n    " +
          Quoted((command.program != nullptr ? "*:::command:" : "*:argument:") +
                 arguments);
    }
    cases += " ;;\n";
  }
  return "#compdef heldmem\nlocal -a subcommands=(\n" + summaries + R"sh()
if ((CURRENT == 2)); then
  _describe subcommand subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
)sh" + cases +
         "esac\n";
}

std::string FishCompletion(const std::vector<Command>& commands) {
  std::string script =
      "# Completion of heldmem for fish.\ncomplete -c heldmem -f\n";
  for (const Command& command : commands) {
    script += "complete -c heldmem -n __fish_use_subcommand -a " +
              command.name + " -d " + Quoted(command.summary) + "\n";
    const std::string within =
        "complete -c heldmem -n '__fish_seen_subcommand_from " + command.name +
        "'";
    ForEachFlag(command, [&](const Option& option, const std::string& name) {
      script += within + (name.starts_with("--") ? " -l " + name.substr(2)
                                                 : " -s " + name.substr(1));
      if (!option.placeholder.empty()) {
        script += " -r" + OfferFor(option).fish;
      }
      script += " -d " + Quoted(option.help) + "\n";
    });
    script += within + OfferForArguments(command).fish + "\n";
  }
  return script;
}

}  // namespace heldmem::cli
